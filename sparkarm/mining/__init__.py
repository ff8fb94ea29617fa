"""The Spark plans, from a column of baskets to frames of itemsets and rules."""
