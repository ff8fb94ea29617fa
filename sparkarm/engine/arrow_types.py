"""Between the types of the pipeline and Arrow's."""

import pyarrow as pa

from sparkarm.engine.types import Type, array_of, struct_of

INSTANT, CLOCK, DURATION = pa.timestamp("us", "UTC"), pa.timestamp("us"), pa.duration("us")

BY_NAME = {
    "void": pa.null(),
    "boolean": pa.bool_(),
    "tinyint": pa.int8(),
    "smallint": pa.int16(),
    "int": pa.int32(),
    "bigint": pa.int64(),
    "float": pa.float32(),
    "double": pa.float64(),
    "string": pa.string(),
    "binary": pa.binary(),
    "date": pa.date32(),
    "timestamp": INSTANT,
    "timestamp_ntz": CLOCK,
    "interval day to second": DURATION,
}
_NAMES = {kind: name for name, kind in BY_NAME.items()}
_UNSIGNED = {8: pa.int16(), 16: pa.int32(), 32: pa.int64(), 64: pa.decimal128(20)}
_ALIKE = {
    "large_string": pa.string(),
    "string_view": pa.string(),
    "large_binary": pa.binary(),
    "binary_view": pa.binary(),
    "fixed_size_binary": pa.binary(),
    "halffloat": pa.float32(),
    "date64": pa.date32(),
    "duration": DURATION,
    "time32": pa.string(),
    "time64": pa.string(),
}


def from_arrow(kind: pa.DataType) -> Type:
    if name := _NAMES.get(kind):
        return Type(name, name.split()[0])
    if pa.types.is_map(kind):
        name = f"map<{from_arrow(kind.key_type)},{from_arrow(kind.item_type)}>"
        return Type(name, "map", native=kind)
    if pa.types.is_list(kind):
        return array_of(from_arrow(kind.value_type))
    if pa.types.is_struct(kind):
        return struct_of({member.name: from_arrow(member.type) for member in kind})
    if pa.types.is_decimal(kind):
        return Type(f"decimal({kind.precision},{kind.scale})", "decimal", native=kind)
    return Type(str(kind), "other", native=kind)


def to_arrow(kind: Type) -> pa.DataType:
    if kind.element:
        return pa.list_(to_arrow(kind.element))
    if kind.kind == "struct":
        return pa.struct({name: to_arrow(member) for name, member in kind.members.items()})
    if kind.kind == "decimal":
        return pa.decimal128(*map(int, kind.name.removeprefix("decimal(")[:-1].split(",")))
    return BY_NAME.get(kind.name, kind.native)


def spark_like(kind: pa.DataType) -> pa.DataType:
    """The nearest type that Spark has, which are the only ones that the engines work with."""
    if pa.types.is_dictionary(kind):
        return spark_like(kind.value_type)
    if isinstance(kind, pa.BaseExtensionType):
        return spark_like(kind.storage_type)
    if pa.types.is_map(kind):
        return kind
    if hasattr(kind, "value_type"):
        return pa.list_(spark_like(kind.value_type))
    if pa.types.is_struct(kind):
        return pa.struct({member.name: spark_like(member.type) for member in kind})
    if pa.types.is_timestamp(kind):
        return INSTANT if kind.tz else CLOCK
    if pa.types.is_unsigned_integer(kind):
        return _UNSIGNED[kind.bit_width]
    if pa.types.is_decimal(kind) and kind.precision <= 38:
        return pa.decimal128(kind.precision, kind.scale)
    return _ALIKE.get(str(kind).partition("[")[0], kind)


def conformed(values: pa.Array, kind: pa.DataType) -> pa.Array:
    """Only nanoseconds may be lost."""
    if values.type == kind:
        return values
    if values.null_count == len(values):
        return pa.nulls(len(values), kind)
    return values.cast(kind, safe="[ns" not in str(values.type))
