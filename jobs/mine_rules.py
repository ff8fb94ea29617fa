"""`sparkarm mine` for spark-submit:

spark-submit jobs/mine_rules.py --config conf/demo.toml
"""

import sys

from sparkarm.cli.app import app

if __name__ == "__main__":
    app(["mine", *sys.argv[1:], "--engine", "spark"])
