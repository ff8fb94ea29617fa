"""From a table in some layout to a DataFrame with one row per basket."""
