"""From a DataFrame in some layout to a DataFrame with one row per basket."""
