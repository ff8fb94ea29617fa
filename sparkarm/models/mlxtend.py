"""Results as pandas frames in the shape of mlxtend's."""

from typing import TYPE_CHECKING

from sparkarm.engine.interface import Frame
from sparkarm.errors import TooManyResultsError
from sparkarm.measures import N_BASKETS_KEY, N_BASKETS_SQL, measure_columns
from sparkarm.options import MEASURES

if TYPE_CHECKING:
    import pandas as pd

_FURTHER = {"zhang": "zhangs_metric", **{n: n for n in ("jaccard", "certainty", "kulczynski")}}
_N = "number of baskets"


def itemsets(frame: Frame, max_rows: int) -> "pd.DataFrame":
    return _collected(frame, "itemsets", {"support": "support", "items": "itemsets"}, max_rows)


def rules(frame: Frame, max_rows: int) -> "pd.DataFrame":
    sides = {side: f"{side}s" for side in ("antecedent", "consequent")}
    supports = {f"{side}_support": f"{side} support" for side in sides}
    counted = frame.select("*", f"{_n_baskets(frame)} AS `{_N}`").drop(*MEASURES, *_FURTHER)
    # The measures of a rule with a side that never occurs are the same in any number of baskets.
    any_number = "if(antecedent_freq = 0 OR consequent_freq = 0, double(1e15), NULL)"
    measured = counted.select(
        "*", *measure_columns(f"coalesce(`{_N}`, {any_number})", list(_FURTHER))
    )
    measured = measured.select("*", *(f"double({side}_freq) AS {side}_support" for side in sides))
    names = sides | supports | {name: name for name in MEASURES} | _FURTHER
    table = _collected(measured, "rules", names, max_rows)

    n_baskets, noted = table.pop(_N), frame.find("support", "rules").notes.get(N_BASKETS_KEY)
    if noted and (n_baskets.dropna() == noted).all():  # a union has the note of its first part
        n_baskets = n_baskets.fillna(noted)
    for name in supports.values():
        table[name] = (table[name] / n_baskets).mask(n_baskets.isna() & (table[name] == 0), 0)
    return table


def _n_baskets(rules: Frame) -> str:
    """SQL that is null only where no column of a rule tells."""
    if "n_baskets" in rules.columns:
        return "double(n_baskets)"
    if "leverage" not in rules.columns:
        return N_BASKETS_SQL
    by_leverage = "rint(sqrt(try_divide(double(antecedent_freq) * consequent_freq, -leverage)))"
    return f"if(freq > 0, {N_BASKETS_SQL}, {by_leverage})"


def _collected(frame: Frame, what: str, names: dict[str, str], max_rows: int) -> "pd.DataFrame":
    """The named columns come first, under their new names. Each array becomes a frozenset."""
    import pandas as pd

    table = frame.first(max_rows + 1).collect()
    if len(table) > max_rows:
        raise TooManyResultsError(
            f"There are more than {max_rows:,} {what}. Pass some rows of model.{what}, such as "
            "those of a where() or a limit(), or raise `max_rows`."
        )
    arrays = {name for name, kind in frame.types.items() if kind.is_array}
    columns = {
        names.get(name, name): pd.Series(map(frozenset, table[name].to_pylist()), dtype=object)
        if name in arrays
        else table[name].to_pandas()
        for name in dict.fromkeys([*names, *frame.columns])
    }
    return pd.DataFrame(columns)
