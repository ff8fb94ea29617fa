"""`sparkarm sequences` for spark-submit:

spark-submit jobs/mine_sequences.py --config conf/site_paths.toml
"""

import sys

from sparkarm.cli.app import app

if __name__ == "__main__":
    app(["sequences", *sys.argv[1:], "--engine", "spark"])
