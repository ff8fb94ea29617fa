"""From a CSV file to rules in Parquet, as a user of each peer would write it.

python peer_jobs.py PEER FILE OUTPUT MIN_SUPPORT MIN_CONFIDENCE [BASKET ITEM]
"""

import sys
from pathlib import Path
from typing import Any

MEASURES = ["support", "confidence", "lift", "leverage", "conviction"]


def _lines(file: str) -> list[list[str]]:
    return [
        [item.strip() for item in line.split(",")] for line in Path(file).read_text().splitlines()
    ]


def _write(rules: Any, output: str) -> None:
    sides = {side: rules[f"{side}s"].map(list) for side in ("antecedent", "consequent")}
    rules[MEASURES].assign(**sides).to_parquet(output)


def mlxtend(file: str, output: str, support: float, confidence: float, *columns: str) -> None:
    import pandas as pd
    from mlxtend.frequent_patterns import association_rules, fpgrowth
    from mlxtend.preprocessing import TransactionEncoder

    if columns:
        sales = pd.read_csv(file, usecols=list(columns), dtype=str)
        baskets = sales.groupby(columns[0])[columns[1]].agg(list).tolist()
    else:
        baskets = _lines(file)
    encoder = TransactionEncoder()
    matrix = encoder.fit(baskets).transform(baskets, sparse=True)
    table = pd.DataFrame.sparse.from_spmatrix(matrix, columns=encoder.columns_)
    itemsets = fpgrowth(table, min_support=support, use_colnames=True)
    _write(association_rules(itemsets, min_threshold=confidence), output)


def rusket(file: str, output: str, support: float, confidence: float, *columns: str) -> None:
    import pandas as pd
    from rusket import FPGrowth

    sales = pd.read_csv(file, usecols=list(columns), dtype=str) if columns else _lines(file)
    model = FPGrowth.from_transactions(sales, *columns, min_support=support, use_colnames=True)
    _write(model.association_rules(metric="confidence", min_threshold=confidence), output)


def pyfim(file: str, output: str, support: float, confidence: float, *columns: str) -> None:
    """Its rules have one item on the right."""
    import fim
    import polars as pl

    if columns:
        sales = pl.scan_csv(file, infer_schema=False)
        baskets = sales.group_by(columns[0]).agg(columns[1]).collect()[columns[1]].to_list()
    else:
        baskets = _lines(file)
    found = fim.arules(baskets, 100 * support, 100 * confidence, zmin=2, report="sxy", mode="o")
    rules = pl.DataFrame(
        [([right], list(left), *rest) for right, left, *rest in found],
        ["consequent", "antecedent", "support", "left", "right"],
        orient="row",
    )
    both, left, right = map(pl.col, ("support", "left", "right"))
    rules.with_columns(
        confidence=both / left,
        lift=both / left / right,
        leverage=both - left * right,
        conviction=(1 - right) / (1 - both / left),
    ).write_parquet(output)


if __name__ == "__main__":
    peer, file, output, support, confidence, *columns = sys.argv[1:]
    globals()[peer](file, output, float(support), float(confidence), *columns)
