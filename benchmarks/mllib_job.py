"""The job of jobs/mine_rules.py, written for MLlib."""

import argparse

from pyspark.ml.fpm import FPGrowth
from pyspark.sql import SparkSession

if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("input")
    parser.add_argument("--output")
    parser.add_argument("--min-support", type=float)
    parser.add_argument("--min-confidence", type=float)
    arguments = parser.parse_args()

    spark = SparkSession.builder.getOrCreate()
    model = FPGrowth(
        minSupport=arguments.min_support,
        minConfidence=arguments.min_confidence,
        numPartitions=spark.sparkContext.defaultParallelism,
    ).fit(spark.read.parquet(arguments.input))
    # Cached, or the rules would mine them again.
    model.freqItemsets.cache().write.parquet(f"{arguments.output}/itemsets")
    model.associationRules.write.parquet(f"{arguments.output}/rules")
    spark.stop()
