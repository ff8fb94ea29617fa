"""The caller's own process as the engine: Arrow, NumPy and threads."""
