"""Results as pandas frames in the shape of mlxtend's."""

import pandas as pd
from pyspark.sql import DataFrame

from sparkarm import runtime
from sparkarm.errors import TooManyResultsError
from sparkarm.measures import N_BASKETS_SQL, with_measures
from sparkarm.options import MEASURES

_FURTHER = {"zhang": "zhangs_metric", **{n: n for n in ("jaccard", "certainty", "kulczynski")}}


def itemsets(frame: DataFrame, max_rows: int) -> pd.DataFrame:
    return _collected(frame, "itemsets", {"support": "support", "items": "itemsets"}, max_rows)


def rules(frame: DataFrame, max_rows: int) -> pd.DataFrame:
    sides = {side: f"{side}s" for side in ("antecedent", "consequent")}
    supports = {f"{side}_support": f"{side} support" for side in sides}
    counted = frame.selectExpr("*", f"{N_BASKETS_SQL} AS n_baskets").drop(*MEASURES, *_FURTHER)
    measured = with_measures(counted, "n_baskets", list(_FURTHER)).selectExpr(
        "*", *(f"{side}_freq / n_baskets AS {side}_support" for side in sides)
    )
    names = sides | supports | {name: name for name in MEASURES} | _FURTHER
    return _collected(measured.drop("n_baskets"), "rules", names, max_rows)


def _collected(frame: DataFrame, what: str, names: dict[str, str], max_rows: int) -> pd.DataFrame:
    """The named columns come first, under their new names. Each array becomes a frozenset."""
    table = runtime.collect_arrow(frame.limit(min(max_rows + 1, runtime.MOST_ROWS)))
    if len(table) > max_rows:
        raise TooManyResultsError(
            f"There are more than {max_rows:,} {what}. Pass some rows of model.{what}, such as "
            "those of a where() or a limit(), or raise `max_rows`."
        )
    arrays = {name for name, kind in frame.dtypes if kind.startswith("array")}
    columns = {
        names.get(name, name): pd.Series(map(frozenset, table[name].to_pylist()), dtype=object)
        if name in arrays
        else table[name].to_pandas()
        for name in dict.fromkeys([*names, *frame.columns])
    }
    return pd.DataFrame(columns)
