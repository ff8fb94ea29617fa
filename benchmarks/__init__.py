"""sparkarm and MLlib side by side: python -m benchmarks DATA_FOLDER"""
