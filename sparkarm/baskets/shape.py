"""The way from a table to baskets, which is the same for every layout and every source."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from sparkarm.baskets.attributes import attribute_items
from sparkarm.baskets.derived import filtered
from sparkarm.baskets.frame_table import answered
from sparkarm.baskets.items import RowItems
from sparkarm.baskets.labels import names_in_column, names_in_lookup
from sparkarm.baskets.lists import items_in, list_items, long_items
from sparkarm.baskets.onehot import onehot_items
from sparkarm.baskets.origin import Origin
from sparkarm.baskets.roles import Roles, assign_roles
from sparkarm.baskets.row_ids import refuse_row_ids
from sparkarm.baskets.table import Gather, Reason, Table
from sparkarm.baskets.tally import Tally
from sparkarm.baskets.text import trimmed_column
from sparkarm.failures import input_error
from sparkarm.options import LayoutOptions

_ITEMS_OF = {
    "long": long_items,
    "list": list_items,
    "onehot": onehot_items,
    "attributes": attribute_items,
}


def shape(
    table: Table, options: LayoutOptions, lookup: Table | None, tally: Tally | None = None
) -> DataFrame:
    """One row per basket: its key, the kept columns and `items`."""
    if options.where:
        from sparkarm.baskets.expressions import to_formula  # its SQL parser is slow to load

        table = filtered(table, to_formula(options.where, table, options, "where"))
    roles = assign_roles(table, options, label=None if lookup else options.labels)
    if not options.columns:
        refuse_row_ids(roles)
    items = _ITEMS_OF[roles.layout](roles, options)

    rows = _read_rows(roles, items, bool(options.fold_case))
    names = names_in_lookup(lookup, options) if lookup else names_in_column(rows, roles)
    has_one_text = rows.schema["items"].dataType == T.StringType()
    no_key = (_is_empty(f"c{at}", roles.table.fields[at].is_text) for at in roles.key)
    no_items = _is_empty("trim(items)" if has_one_text else "items", has_one_text)
    lacks = {
        Reason.NO_KEY: " OR ".join(no_key) or "false",
        Reason.NO_ITEM if roles.layout == "long" else Reason.NO_BASKET: no_items,
    }
    if tally:
        rows = tally.watch(rows, roles.table, lacks)
    # A row without an item still makes its basket count.
    dropping = (condition for reason, condition in lacks.items() if reason != Reason.NO_ITEM)
    rows = rows.where(f"skipped IS NULL AND NOT ({' OR '.join(dropping)})")
    baskets = _merge_by_key(rows, roles) if roles.key else rows
    if has_one_text and not table.tidies:
        baskets = _with_tidy_items(baskets, roles)  # only now, when the rows have become few

    origin = Origin.recording(items.edges, names, options)
    carried = {f"c{at}": roles.table.fields[at].name for at in roles.key + roles.kept}
    return origin.attached_to(baskets.select(*carried, "items").toDF(*carried.values(), "items"))


def _read_rows(roles: Roles, items: RowItems, folds_case: bool) -> DataFrame:
    carried = {at for at in (*roles.key, *roles.kept, roles.label) if at is not None}
    table = roles.table
    # Keys and kept columns cannot wait to be tidied, since they are compared.
    untidy = {at for at in carried if table.fields[at].is_text and not table.tidies}
    rows = table.read({*carried, *items.inputs}, items.gather).selectExpr(
        "skipped",
        *(f"{trimmed_column(f'c{at}')} AS c{at}" if at in untidy else f"c{at}" for at in carried),
        f"if(skipped IS NULL, {items.sql}, NULL) AS items",
    )
    folded = {"string": "lower(items)", "array<string>": "transform(items, item -> lower(item))"}
    if folds_case and (sql := folded.get(dict(rows.dtypes)["items"])):
        return rows.withColumn("items", F.expr(sql))
    return rows


def _is_empty(sql: str, is_text: bool) -> str:
    return f"coalesce({sql}, '') = ''" if is_text else f"{sql} IS NULL"


def _merge_by_key(rows: DataFrame, roles: Roles) -> DataFrame:
    key, fields = [f"c{at}" for at in roles.key], roles.table.fields
    are_arrays = isinstance(rows.schema["items"].dataType, T.ArrayType)
    items = "array_distinct(flatten(collect_list(items)))" if are_arrays else "collect_set(items)"
    values = (
        F.expr(f"collect_set(if({_is_empty(f'c{at}', fields[at].is_text)}, NULL, c{at})) AS c{at}")
        for at in roles.kept
    )
    baskets = rows.groupBy(*key).agg(F.expr(f"{items} AS items"), *values)
    for at in roles.kept:
        varies = input_error(
            f'The column "{fields[at].name}" has several values in the basket',
            f"concat(concat_ws(', ', {', '.join(f'string({each})' for each in key)}), ': ', "
            f"string(sort_array(c{at})))",
            "`keep` takes columns with one value for each basket. Should it be part of `basket`?",
        )
        # As a filter, so that the check holds when the column is not used.
        baskets = baskets.where(f"if(size(c{at}) > 1, {varies}, true)")
    return baskets.selectExpr(*key, *(f"get(c{at}, 0) AS c{at}" for at in roles.kept), "items")


def _with_tidy_items(baskets: DataFrame, roles: Roles) -> DataFrame:
    spare = len(roles.table.fields)
    request = roles.table.request(roles.key + roles.kept, Gather([spare], items_in))
    return answered(baskets.withColumnRenamed("items", f"c{spare}"), request, True, "string(NULL)")
