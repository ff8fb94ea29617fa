"""The layout whose rows are events: those of one key, up to a pause, are a visit.

The engine sorts the events, and spills if it must. They then stream through a task, which holds
only the visit that is still open.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkarm.engine import tasks
from sparkarm.engine.arrays import Mask, as_mask
from sparkarm.engine.interface import Batches, Frame
from sparkarm.engine.types import LONG, TIMESTAMP, array_of
from sparkarm.errors import InputError, OptionError, shown
from sparkarm.kernels.core.ragged import Longs
from sparkarm.options import LayoutOptions
from sparkarm.options.kinds import micros_in
from sparkarm.read.layouts.items import RowItems
from sparkarm.read.layouts.roles import Roles
from sparkarm.read.tables.table import Table
from sparkarm.read.values.clock import clock_micros
from sparkarm.read.values.strings import tidy, trimmed_column

# A Spark row holds 2 GB, and grows by doubling.
MAX_VISIT_BYTES = 1 << 30

_BYTES_BESIDE_AN_ITEM = 8
_ACCESS_LOG = {"client", "time", "method", "path", "query", "status", "bytes", "referrer", "agent"}


def is_access_log(table: Table) -> bool:
    """Or a frame or file that `read_events` made of one."""
    types = {field.name: field.type for field in table.fields}
    return _ACCESS_LOG.issubset(types) and types["time"] == TIMESTAMP


def with_visit_defaults(table: Table, options: LayoutOptions) -> LayoutOptions:
    """The visits of an access log need no option. Those of other events need two."""
    is_open = options.layout is None and not (options.basket or options.columns)
    if is_access_log(table) and (is_open or options.layout == "visits"):
        idle = options.idle or (None if options.window else "30m")
        key, item = options.key or ("client",), options.item or "path"
        return replace(options, key=key, item=item, idle=idle)
    if options.layout == "visits" and not options.item:
        raise OptionError(f"Name the column of what happened with `item`. {table.preview()}")
    if options.layout == "visits" and not (options.idle or options.window):
        raise OptionError(
            "Say when a visit ends: after an `idle` time such as 30m, or with its `window` such as "
            "1h. For all events of a key as one visit, give `idle` never."
        )
    return options


def event_items(roles: Roles, options: LayoutOptions) -> RowItems:
    [at] = roles.items
    field = roles.table.fields[at]
    if not field.type.is_atomic:
        raise InputError(
            f'The column "{field.name}" is {field.type}, but an event has one '
            f'`item`. Give each a row, or pick one as in "{field.name}[0] AS first".'
        )
    is_untidy = field.is_text and not roles.table.tidies
    return RowItems(trimmed_column(f"c{at}") if is_untidy else f"c{at}", [at])


class _Cutting(NamedTuple):
    owner: list[str]  # the columns that are the same throughout a visit
    carried: list[str]
    idle: float  # in microseconds
    max_events: float
    together: bool
    max_bytes: float = np.inf


class _Events(NamedTuple):
    """A stretch of sorted events, less what no visit needs of them."""

    opens: Mask
    heads: pa.Table  # the carried columns of the events that open a visit
    times: Longs
    has_item: Mask
    items: pa.Array

    @staticmethod
    def of(events: pa.Table, opens: Mask, cutting: _Cutting) -> "_Events":
        items = events["item"].combine_chunks()
        items = tidy(items) if items.type == pa.string() else items
        heads = events.select(cutting.carried).filter(pa.array(opens))
        return _Events(opens, heads, np.array(events["time"]), as_mask(items.is_valid()), items)


def merge_into_visits(rows: Frame, roles: Roles, options: LayoutOptions) -> Frame:
    """The carried columns, `start`, `end`, `n_events`, `items` and `sequence`."""
    key, kept = ([f"c{at}" for at in positions] for positions in (roles.key, roles.kept))
    time, owner, windows = f"c{roles.table.time_at}", key, []
    if options.window:
        clock, owner = clock_micros(time, options.zone), [*key, "window"]
        windows = [f"{clock} - pmod({clock}, {micros_in(options.window)}L) AS window"]
    events = rows.select(*key, *kept, *windows, f"unix_micros({time}) AS time", "items AS item")
    item_type = events.types["item"]
    schema = {name: events.types[name] for name in key + kept}
    schema |= dict.fromkeys(["start", "end", "n_events"], LONG)
    schema["sequence"] = array_of(array_of(item_type) if options.together else item_type)

    events = events.sorted_by_key(owner, ["time", "item", *kept])
    idle, max_events = micros_in(options.idle or "never"), options.max_events or np.inf
    cutting = _Cutting(owner, key + kept, idle, max_events, bool(options.together))
    if not options.max_events:  # with it, a visit may grow until it is left out
        cutting = cutting._replace(max_bytes=MAX_VISIT_BYTES)
    return events.run(_cut_into_visits, schema, cutting).select(
        *cutting.carried,
        *(f"timestamp_micros(`{name}`) AS `{name}`" for name in ("start", "end")),
        "n_events",
        f"sort_array(array_distinct({'flatten' * cutting.together}(sequence))) AS items",
        "sequence",
    )


def _cut_into_visits(batches: Batches, cutting: _Cutting) -> Batches:
    held: list[_Events] = []  # of the visit that is open
    last = None
    for events in filter(len, tasks.large_tables(batches)):
        opens, last = _open_visits(events, last, cutting), events[-1:]
        cut = int(np.flatnonzero(opens).max(initial=0))
        if opens[cut] and (held or cut):
            yield _as_rows([*held, _Events.of(events[:cut], opens[:cut], cutting)], cutting)
            held = []
        held = _within_bounds([*held, _Events.of(events[cut:], opens[cut:], cutting)], cutting)
    if held:
        yield _as_rows(held, cutting)


def _open_visits(events: pa.Table, last: pa.Table | None, cutting: _Cutting) -> Mask:
    """Which events are the first of their visit."""
    both = pa.concat_tables([events[:1] if last is None else last, events])
    opens: Mask = np.diff(both["time"].to_numpy()) > cutting.idle
    for name in cutting.owner:
        opens |= as_mask(pc.not_equal(both[name][1:], both[name][:-1]).combine_chunks())
    opens[0] |= last is None
    return opens


def _within_bounds(visit: list[_Events], cutting: _Cutting) -> list[_Events]:
    n_events = sum(np.count_nonzero(part.has_item) for part in visit)
    if n_events > cutting.max_events:
        return [part._replace(items=part.items[:0]) for part in visit]
    n_bytes = sum(part.items.nbytes for part in visit) + _BYTES_BESIDE_AN_ITEM * n_events
    if n_bytes > cutting.max_bytes:
        owner = (visit[0].heads[name][0] for name in cutting.owner if name in cutting.carried)
        raise InputError(
            f"A visit of {', '.join(map(shown, owner)) or 'the input'} has more than {n_events:,} "
            f"events, and so passes the limit of {MAX_VISIT_BYTES >> 30} GB. Leave such visits out "
            "with `max_events` or `where`, or cut them with `window`."
        )
    return visit


def _as_rows(parts: list[_Events], cutting: _Cutting) -> pa.RecordBatch:
    """Whole visits. One that has too many events has no sequence."""
    opens, times, has_item = (
        np.concatenate([getattr(part, name) for part in parts])
        for name in ("opens", "times", "has_item")
    )
    starts = np.flatnonzero(opens)
    n_events = np.add.reduceat(has_item, starts, dtype=np.int64)
    lengths, is_too_long = np.diff(starts, append=len(opens)), n_events > cutting.max_events
    is_listed = has_item & ~is_too_long.repeat(lengths)
    firsts = np.cumsum([0] + [len(part.opens) for part in parts])
    masks = (is_listed[at:][: len(part.items)] for at, part in zip(firsts, parts, strict=False))
    listed = (part.items.filter(pa.array(mask)) for part, mask in zip(parts, masks, strict=True))
    steps = pa.concat_arrays(list(listed))
    offsets = np.append(0, np.cumsum(n_events * ~is_too_long))
    if cutting.together:
        step_offsets = np.union1d(offsets, np.flatnonzero(np.diff(times[is_listed])) + 1)
        steps = pa.ListArray.from_arrays(step_offsets.astype(np.int32), steps)
        offsets = np.searchsorted(step_offsets, offsets)
    mask = pa.array(is_too_long)
    columns = {
        name: pa.concat_tables(part.heads for part in parts)[name].combine_chunks()
        for name in cutting.carried
    }
    columns |= {"start": times[starts], "end": times[starts + lengths - 1], "n_events": n_events}
    columns["sequence"] = pa.ListArray.from_arrays(offsets.astype(np.int32), steps, mask=mask)
    return pa.RecordBatch.from_pydict(columns)
