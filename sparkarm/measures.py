"""The measures of a rule, as Spark SQL over four counts."""

from pyspark.sql import DataFrame


def support_sql(n_baskets: int) -> str:
    return f"freq / {n_baskets}D"


def with_measures(rules: DataFrame, n_baskets: int) -> DataFrame:
    """Add the five measures to rules that have `freq`, `antecedent_freq` and `consequent_freq`.

    Products are doubles, since 64-bit integers would overflow. Each measure divides once, at the
    end, so it is correctly rounded while the products stay below 2**53, and independent sides have
    a lift of exactly 1 and a leverage of exactly 0 at any size.
    """
    n = f"{n_baskets}D"
    observed = f"(freq * {n})"
    expected = "(double(antecedent_freq) * consequent_freq)"
    expected_misses = f"(antecedent_freq * ({n} - consequent_freq))"
    misses = f"({n} * (antecedent_freq - freq))"
    return rules.selectExpr(
        "*",
        f"{support_sql(n_baskets)} AS support",
        "freq / antecedent_freq AS confidence",
        f"{observed} / {expected} AS lift",
        f"({observed} - {expected}) / ({n} * {n}) AS leverage",
        f"if(freq = antecedent_freq, double('inf'), {expected_misses} / {misses}) AS conviction",
    )
