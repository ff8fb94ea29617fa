"""The Spark plans for patterns in sequences."""
