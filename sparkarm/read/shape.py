"""The way from a table to baskets, which is the same for every layout and every source."""

from sparkarm.engine.interface import Frame
from sparkarm.engine.types import STRING, refuse_collation
from sparkarm.errors import InputError
from sparkarm.failures import input_error
from sparkarm.options import LayoutOptions
from sparkarm.read.labels import names_in_column, names_in_lookup
from sparkarm.read.layouts.attributes import attribute_items
from sparkarm.read.layouts.items import RowItems
from sparkarm.read.layouts.lists import items_in, list_items, long_items
from sparkarm.read.layouts.onehot import onehot_items
from sparkarm.read.layouts.roles import Roles, assign_roles
from sparkarm.read.layouts.row_ids import refuse_row_ids
from sparkarm.read.layouts.visits import (
    event_items,
    is_access_log,
    merge_into_visits,
    with_visit_defaults,
)
from sparkarm.read.origin import Origin
from sparkarm.read.tables.derived import filtered
from sparkarm.read.tables.filling import with_gaps_settled
from sparkarm.read.tables.frame_table import answered
from sparkarm.read.tables.runs import has_runs
from sparkarm.read.tables.table import Gather, Reason, Table
from sparkarm.read.tally import Tally, check_parsing
from sparkarm.read.values.strings import trimmed_column
from sparkarm.read.values.times import timed

_ITEMS_OF = {
    "long": long_items,
    "list": list_items,
    "onehot": onehot_items,
    "attributes": attribute_items,
    "visits": event_items,
}
_FOLDED = {
    "string": "lower(items)",
    "array<string>": "transform(items, item -> lower(item))",
    "array<array<string>>": "transform(items, step -> transform(step, item -> lower(item)))",
}


def shape(
    table: Table,
    options: LayoutOptions,
    lookup: Table | None,
    tally: Tally | None = None,
    result: str = "items",
) -> Frame:
    """One row per basket: its key, the kept columns, and the array `items` or `sequence`."""
    options = with_visit_defaults(table, options)
    source = with_gaps_settled(table, options)
    table = _chosen_rows(source, options)
    roles = assign_roles(table, options, None if lookup else options.labels, result)
    source.check_short_files()  # after the names of the columns, where a slip is likelier
    if result == "sequence" and roles.layout not in ("list", "visits"):
        raise InputError(
            f"The {roles.layout} layout has no order. For a row per event, give `key`, `time`, "
            "`item` and `idle`. For a sequence in each row, give `items_column` or `layout` list."
        )
    for at in (*roles.key, *roles.items):
        field = roles.table.fields[at]
        refuse_collation(field.name, field.type)
    if not options.columns:
        refuse_row_ids(roles)
    items = _ITEMS_OF[roles.layout](roles, options)

    rows = _read_rows(roles, items, bool(options.fold_case))
    if result == "items" and roles.layout != "visits" and rows.types["items"].has_steps:
        raise InputError(
            f"The rows of {table.name} are lists of lists, as sequences of steps are. Read them as "
            "sequences: with read_sequences(), or with the command sequences. If the inner lists "
            "are baskets, give each a row."
        )
    names = names_in_lookup(lookup, options) if lookup else names_in_column(rows, roles)
    rows = _used_rows(rows, roles, options, tally)
    if roles.layout == "visits":
        baskets = merge_into_visits(rows, roles, options)
        baskets = tally.watch_visits(baskets) if tally and options.max_events else baskets
        own = {name: name for name in baskets.columns[len(roles.key + roles.kept) :]}
    else:
        # Rows of one key have no order among them, so each is a sequence of its own.
        baskets = _merge_by_key(rows, roles) if roles.key and result == "items" else rows
        is_computed = roles.items[0] >= len(table.fields)
        if _has_one_text(rows) and (is_computed or not table.tidies):
            baskets = _with_tidy_items(baskets, roles)  # only now, when the rows have become few
        own = {"items": result}

    columns = {f"c{at}": roles.table.fields[at].name for at in roles.key + roles.kept} | own
    baskets = baskets.select(*columns).renamed(*columns.values())
    arrays = [name for name in own.values() if name in ("items", "sequence")]
    return Origin.recording(items.edges, names, options).attached_to(baskets, *arrays)


def events_in(table: Table, options: LayoutOptions) -> Frame:
    """The rows as they are, but with their times as timestamps."""
    source = with_gaps_settled(table, options)
    source.check_short_files()
    table = _chosen_rows(source, options)
    check_parsing(table, options)
    positions = range(len(table.fields))
    rows = table.read(positions).where("skipped IS NULL")
    return rows.select(*(f"c{at}" for at in positions)).renamed(*table.names)


def _chosen_rows(table: Table, options: LayoutOptions) -> Table:
    if options.time or options.time_format or options.layout == "visits" or is_access_log(table):
        table = timed(table, options)
    if options.where:
        from sparkarm.read.tables.expressions import to_formula  # its SQL parser is slow to load

        table = filtered(table, to_formula(options.where, table, options, "where"))
    return table


def _used_rows(rows: Frame, roles: Roles, options: LayoutOptions, tally: Tally | None) -> Frame:
    table = roles.table
    is_text = _has_one_text(rows) and not table.tidies  # or else blank text is null already
    no_key = (
        _is_empty(f"c{at}", table.fields[at].is_text and not table.tidies) for at in roles.key
    )
    lacks = {Reason.NO_KEY: " OR ".join(no_key) or "false"}
    if roles.layout == "visits":
        lacks[Reason.NO_TIME] = f"c{table.time_at} IS NULL"
    no_items = Reason.NO_ITEM if roles.layout in ("long", "visits") else Reason.NO_BASKET
    lacks[no_items] = _is_empty("trim(items)" if is_text else "items", is_text)
    if tally:
        rows = tally.watch(rows, table, lacks)
    else:
        check_parsing(table, options)
    # A row without an item still makes its basket count.
    dropping = (condition for reason, condition in lacks.items() if reason != Reason.NO_ITEM)
    return rows.where(f"skipped IS NULL AND NOT ({' OR '.join(dropping)})")


def _has_one_text(rows: Frame) -> bool:
    return rows.types["items"] == STRING


def _read_rows(roles: Roles, items: RowItems, folds_case: bool) -> Frame:
    table = roles.table
    carried = {at for at in (*roles.key, *roles.kept, roles.label, table.time_at) if at is not None}
    # Keys and kept columns cannot wait to be tidied, since they are compared.
    untidy = {at for at in carried if table.fields[at].is_text and not table.tidies}
    rows = _read_runs(roles) or table.read({*carried, *items.inputs}, items.gather).select(
        "skipped",
        *(f"{trimmed_column(f'c{at}')} AS c{at}" if at in untidy else f"c{at}" for at in carried),
        f"if(skipped IS NULL, {items.sql}, NULL) AS items",
    )
    if folds_case and (sql := _FOLDED.get(rows.types["items"].name)):
        return rows.replacing({"items": sql})
    return rows


def _read_runs(roles: Roles) -> Frame | None:
    if roles.layout != "long" or roles.label is not None or not roles.key:
        return None
    rows = roles.table.read_runs(dict.fromkeys(roles.key + roles.kept), roles.items[0])
    return rows if rows and has_runs(roles.table.sample(roles.key)) else None


def _is_empty(sql: str, is_text: bool) -> str:
    return f"coalesce({sql}, '') = ''" if is_text else f"{sql} IS NULL"


def _merge_by_key(rows: Frame, roles: Roles) -> Frame:
    key, fields = [f"c{at}" for at in roles.key], roles.table.fields
    are_arrays = rows.types["items"].is_array
    items = "array_distinct(flatten(collect_list(items)))" if are_arrays else "collect_set(items)"
    if "n_rows" in rows.columns:  # most baskets are one run of rows, whose items are distinct
        items = f"if(count(items) = 1, collect_list(items)[0], {items})"
    values = (
        f"collect_set(if({_is_empty(f'c{at}', fields[at].is_text)}, NULL, c{at})) AS c{at}"
        for at in roles.kept
    )
    baskets = rows.group(key, f"{items} AS items", *values).in_fewer_tasks()
    for at in roles.kept:
        varies = input_error(
            f'The column "{fields[at].name}" has several values in the basket',
            f"concat(concat_ws(', ', {', '.join(f'string({each})' for each in key)}), ': ', "
            f"string(sort_array(c{at})))",
            "`keep` takes columns with one value for each basket. Should it be part of `basket`?",
        )
        # As a filter, so that the check holds when the column is not used.
        baskets = baskets.where(f"if(size(c{at}) > 1, {varies}, true)")
    return baskets.select(*key, *(f"get(c{at}, 0) AS c{at}" for at in roles.kept), "items")


def _with_tidy_items(baskets: Frame, roles: Roles) -> Frame:
    spare = len(roles.table.fields)
    request = roles.table.request(roles.key + roles.kept, Gather([spare], items_in))
    return answered(baskets.select("*", f"items AS c{spare}"), request, True, "string(NULL)")
