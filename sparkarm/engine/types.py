"""The types of columns, under the names that they have in Spark SQL."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pyarrow as pa

from sparkarm.errors import InputError


@dataclass(frozen=True)
class Type:
    """Two types are equal if their names are."""

    name: str  # such as "array<decimal(20,0)>"
    kind: str = field(compare=False)  # the name without its parameters, or "other"
    element: "Type | None" = field(default=None, compare=False)  # of an array
    members: "Schema" = field(default_factory=dict, compare=False)  # of a struct
    native: Any = field(default=None, compare=False, repr=False)  # if an engine reported it

    def __str__(self) -> str:
        return self.name

    @property
    def is_text(self) -> bool:
        return self.kind == "string"

    @property
    def is_integer(self) -> bool:
        return self.kind in ("tinyint", "smallint", "int", "bigint")

    @property
    def is_float(self) -> bool:
        return self.kind in ("float", "double")

    @property
    def is_number(self) -> bool:
        return self.is_integer or self.is_float or self.kind == "decimal"

    @property
    def is_time(self) -> bool:
        return self.kind in ("date", "timestamp", "timestamp_ntz")

    @property
    def is_array(self) -> bool:
        return self.kind == "array"

    @property
    def has_steps(self) -> bool:
        """Whether it is an array of arrays."""
        return self.element is not None and self.element.is_array

    @property
    def is_nested(self) -> bool:
        return self.kind in ("array", "map", "struct", "other")

    @property
    def is_atomic(self) -> bool:
        return not self.is_nested and self != VOID


Schema = dict[str, Type]


class Column(NamedTuple):
    name: str
    type: Type
    notes: Mapping[str, Any]  # which stay with the column while it is selected, filtered or stored


def _plain(kind: str) -> Type:
    return Type(kind, kind)


VOID, BOOLEAN, STRING, BINARY = map(_plain, ["void", "boolean", "string", "binary"])
INT, LONG, FLOAT, DOUBLE = map(_plain, ["int", "bigint", "float", "double"])
TIMESTAMP = _plain("timestamp")

_FROM_ARROW = {
    pa.null(): VOID,
    pa.bool_(): BOOLEAN,
    pa.string(): STRING,
    pa.int64(): LONG,
    pa.float64(): DOUBLE,
}


def array_of(element: Type) -> Type:
    return Type(f"array<{element}>", "array", element)


def struct_of(members: Schema) -> Type:
    listed = ",".join(f"{name}:{kind}" for name, kind in members.items())
    return Type(f"struct<{listed}>", "struct", members=members)


def of_json_values(kind: pa.DataType) -> Type:
    """From the Arrow type that they are parsed into."""
    if pa.types.is_list(kind):
        return array_of(of_json_values(kind.value_type))
    if pa.types.is_struct(kind):
        return struct_of({member.name: of_json_values(member.type) for member in kind})
    return _FROM_ARROW[kind]


def refuse_collation(column: str, kind: Type) -> None:
    """Spark would group text by it, and the kernels would not."""
    inner, plain = kind, STRING
    while inner.element:
        inner, plain = inner.element, array_of(plain)
    if inner.is_text and inner != STRING:
        raise InputError(
            f'The column "{column}" is {kind}, but text is compared byte by byte. '
            f"Cast it to {plain}, after lower() if letter case is not to matter."
        )
