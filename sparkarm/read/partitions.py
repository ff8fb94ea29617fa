"""The partitions of a source, such as `day=2024-03-01`: which are read, and which must be there."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import partial
from itertools import product
from zoneinfo import ZoneInfo

import pyarrow as pa

from sparkarm.engine.interface import Frame, Source
from sparkarm.engine.partitions import partition_values
from sparkarm.engine.types import STRING, Schema
from sparkarm.errors import InputError, OptionError, shown
from sparkarm.options import ReadOptions
from sparkarm.read.formats.opening import STORED
from sparkarm.read.tables.frame_table import FrameTable
from sparkarm.sql import Name

_MOST_EXPECTED = 100_000
_SHOWN = 5

Value = date | int | str


def chosen_by_where(source: Source, options: ReadOptions) -> Source:
    """Without the partitions in which `where` holds for no row, so that they are never opened."""
    if not (options.where and source.partitions):
        return source
    from sparkarm.read.tables.expressions import conditions_on, to_formula  # slow to load

    types = source.partition_types
    if source.format not in STORED:
        types = dict.fromkeys(types, STRING)
    # The column of `time` is read in a way of its own.
    usable = [name for name in types if name.lower() != (options.time or "time").lower()]
    if not (condition := conditions_on(usable, options.where)):
        return source
    listed = _as_frame(source, types)
    formula = to_formula(condition, FrameTable(listed, source.name, True), options, "where")
    where = partial(_where, formula.sql, list(types))
    names = {row[-1] for row in where(listed).rows()}
    # With none left, the account of the rows has to tell why.
    return source.only(names, where) if 0 < len(names) < len(source.partitions) else source


def _as_frame(source: Source, types: Schema) -> Frame:
    """A row for each partition: its values, and last its name."""
    values = [partition_values(f"{name}/") for name in source.partitions]
    columns = [pa.array([each[name.lower()] for each in values], pa.string()) for name in types]
    own = [f"c{at}" for at in range(len(types) + 1)]
    batch = pa.RecordBatch.from_arrays([*columns, pa.array(list(source.partitions))], own)
    text = source.engine.small_frame([batch], dict.fromkeys(own, STRING))
    typed = (f"CAST(c{at} AS {kind})" for at, kind in enumerate(types.values()))
    return text.select(*typed, own[-1]).renamed(*types, "=")


def _where(sql: str, columns: list[str], rows: Frame) -> Frame:
    """`sql` has these columns as `c0`, `c1` and so on."""
    order = [*columns, *(name for name in rows.columns if name not in columns)]
    numbered = rows.select(*map(Name, order)).renamed(*(f"c{at}" for at in range(len(order))))
    return numbered.where(sql).renamed(*order).select(*map(Name, rows.columns))


def require_expected(source: Source, options: ReadOptions) -> None:
    if not options.expect_partitions:
        return
    today = _today(options.zone)
    found = [partition_values(f"{name}/") for name in source.partitions]
    missing = []
    for expected in options.expect_partitions:
        ranges = dict(_range_in(folder, today) for folder in expected.split("/"))
        present = {tuple(_value(each.get(name.lower()) or "") for name in ranges) for each in found}
        missing += [
            "/".join(f"{name}={value}" for name, value in zip(ranges, values, strict=True))
            for values in product(*ranges.values())
            if values not in present
        ]
    if missing:
        more = f" and {len(missing) - _SHOWN:,} more" * (len(missing) > _SHOWN)
        read = f"The last that is read is {max(source.partitions)}." if found else "It has none."
        raise InputError(
            f"{source.name} lacks the partition{'s' * (len(missing) > 1)} "
            f"{', '.join(missing[:_SHOWN])}{more} of `expect_partitions`. {read}"
        )


def _today(zone: str) -> date:
    is_offset = zone.startswith(("+", "-"))
    return datetime.now(
        datetime.strptime(zone, "%z").tzinfo if is_offset else ZoneInfo(zone)
    ).date()


def _range_in(folder: str, today: date) -> tuple[str, list[Value]]:
    name, _, text = folder.partition("=")
    first, *last = (_value(each, today) for each in text.split(".."))
    if name and text and not last:
        return name, [first]
    if len(last) == 1 and (values := list(_between(first, last[0]))):
        return name, values
    raise OptionError(
        "`expect_partitions` takes names such as day=2024-03-01, and rising ranges of up to "
        f"{_MOST_EXPECTED:,} days or numbers such as day=today-7..today-1, not {shown(folder)}."
    )


def _between(first: Value, last: Value) -> Iterator[Value]:
    if isinstance(first, date) and isinstance(last, date):
        yield from map(date.fromordinal, _between(first.toordinal(), last.toordinal()))  # type: ignore[arg-type]
    elif isinstance(first, int) and isinstance(last, int) and last - first < _MOST_EXPECTED:
        yield from range(first, last + 1)


def _value(text: str, today: date | None = None) -> Value:
    """So that 03 equals 3, and 20240301 equals 2024-03-01."""
    if today and (days := re.fullmatch(r"today([-+]\d{1,5})?", text)):
        return today + timedelta(int(days[1] or 0))
    if re.fullmatch(r"\d{4}-\d\d-\d\d|\d{8}", text):
        with suppress(ValueError):
            return date.fromisoformat(text)
    return int(text) if re.fullmatch(r"[0-9]{1,18}", text) else text
