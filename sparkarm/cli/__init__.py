"""The command line and spark-submit jobs: flags and TOML in, a summary out."""
