"""What tests do with a frame of any kind: Spark, pandas, Polars or Arrow."""

from datetime import datetime

import pyarrow as pa
from pyspark.sql import Row

from sparkarm.engine.choice import for_user, frame_of, is_spark_frame
from sparkarm.sql import Name


def arrow_table(rows, schema):
    """As Spark's `createDataFrame`, where a time without a zone is one of this machine."""
    from sparkarm.engine.local.sql.parser import parse_type

    fields = list(parse_type(f"struct<{schema}>"))
    columns = list(zip(*rows, strict=True)) or [()] * len(fields)
    arrays = [
        pa.array([_for_arrow(cell, field.type) for cell in cells], field.type)
        for field, cells in zip(fields, columns, strict=True)
    ]
    return pa.table(arrays, names=[field.name for field in fields])


def records(frame, *columns):
    """The rows as Spark collects them, in no particular order. Without names, all columns."""
    rows = _inner(frame).select(*map(Name, columns)) if columns else _inner(frame)
    if is_spark_frame(frame):
        return rows.native.collect()
    table = rows.collect()
    cells = zip(*(map(_as_collected, column.to_pylist()) for column in table.columns), strict=True)
    return [Row(*table.column_names)(*row) for row in cells]


def size(frame):
    return _inner(frame).count()


def columns(frame):
    return _inner(frame).columns


def dtypes(frame):
    """Each column's name and type, as Spark's `dtypes` has them."""
    return [(column.name, column.type.name) for column in _inner(frame).schema]


def where(frame, condition):
    """A frame of the same kind."""
    return for_user(_inner(frame).where(condition))


def select(frame, *expressions):
    """A frame of the same kind, from Spark SQL."""
    return for_user(_inner(frame).select(*expressions))


def _inner(frame):
    return frame_of(frame, "a test")


def _for_arrow(cell, kind):
    if isinstance(cell, datetime) and getattr(kind, "tz", None):
        return cell.astimezone()
    if isinstance(cell, list) and pa.types.is_list(kind):
        return [_for_arrow(member, kind.value_type) for member in cell]
    return cell


def _as_collected(cell):
    if isinstance(cell, datetime) and cell.tzinfo:
        return cell.astimezone().replace(tzinfo=None)
    if isinstance(cell, dict):
        return Row(**{name: _as_collected(member) for name, member in cell.items()})
    return list(map(_as_collected, cell)) if isinstance(cell, list) else cell
