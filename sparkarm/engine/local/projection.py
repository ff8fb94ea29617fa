"""The expressions of a `select`, and the batches that they make."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from sparkarm.engine.local.sql import arrays
from sparkarm.engine.local.sql.evaluation import (
    GENERATORS,
    Rows,
    column_of,
    nodes_in,
    position_of,
    replaced,
)
from sparkarm.engine.local.sql.parser import Node, Window, column, parse_named
from sparkarm.engine.local.sql.values import members, owners

_GENERATED_BYTES = 64 << 20  # in one batch


class Output(NamedTuple):
    name: str
    node: Node
    position: int | None = None  # of the input that it is, which may share its name


class Projection:
    """Windows come as columns `#0`, `#1` ..., and the fields of a generator as `@0`, `@1` ..."""

    def __init__(self, expressions: Sequence[str], empty: pa.RecordBatch) -> None:
        self._names, self.outputs, self.windows = empty.schema.names, list[Output](), list[Window]()
        self._generator: Node | None = None
        for text in expressions:
            node, aliases = parse_named(text)
            if node.name == ":all":
                self.outputs += [Output(name, node, at) for at, name in enumerate(self._names)]
            elif node.name == ":column":
                at = position_of(node.value, self._names)
                self.outputs.append(Output((aliases or [node.value])[0], node, at))
            elif node.name in GENERATORS:
                self._generator = node
                names = aliases or list(_generated(node, Rows.of(empty))[1])
                self.outputs += [Output(name, column(f"@{at}")) for at, name in enumerate(names)]
            else:
                self.outputs.append(Output((aliases or [text])[0], replaced(node, self._as_column)))

    def _as_column(self, node: Node) -> Node | None:
        if node.name != ":over":
            return None
        self.windows.append(node.value)
        return column(f"#{len(self.windows) - 1}")

    def inputs(self, wanted: Collection[int]) -> set[int]:
        return self._carried(wanted) | mentioned([*filter(None, [self._generator])], self._names)

    def _carried(self, wanted: Collection[int]) -> set[int]:
        """The inputs that each new row has a copy of."""
        outputs = [self.outputs[at] for at in wanted]
        nodes = [each.node for each in outputs if each.position is None]
        plain = {each.position for each in outputs if each.position is not None}
        return plain | mentioned(nodes, self._names)

    def apply(
        self, batch: pa.RecordBatch, partition: int, wanted: Collection[int]
    ) -> Iterator[pa.RecordBatch]:
        """A column that is not wanted is not computed, and has nulls without a type."""
        rows = Rows.of(batch, partition)
        if self._generator is None:
            yield self._computed(batch, rows, wanted)
            return
        places, fields = _generated(self._generator, rows)
        n_bytes = sum(batch[at].nbytes for at in self._carried(wanted))
        step = max(1, _GENERATED_BYTES * len(batch) // max(1, n_bytes))
        for start in range(0, max(1, len(places)), step):
            some = slice(start, start + step)
            own = {f"@{at}": values[some] for at, values in enumerate(fields.values())}
            yield self._computed(batch, rows.taken(places[some], own), wanted, places[some])

    def _computed(
        self,
        batch: pa.RecordBatch,
        rows: Rows,
        wanted: Collection[int],
        places: np.ndarray | None = None,
    ) -> pa.RecordBatch:
        def values(at: int, output: Output) -> pa.Array:
            if at not in wanted:
                return pa.nulls(rows.n_rows)
            if output.position is None:
                return column_of(output.node, rows)
            return batch[output.position] if places is None else batch[output.position].take(places)

        columns = [values(*pair) for pair in enumerate(self.outputs)]
        return pa.RecordBatch.from_arrays(columns, [output.name for output in self.outputs])


def mentioned(nodes: Sequence[Node], names: Sequence[str]) -> set[int]:
    """The positions of the columns that the nodes use."""
    used = {
        each.value.lower() for node in nodes for each in nodes_in(node) if each.name == ":column"
    }
    return {at for at, name in enumerate(names) if name.lower() in used}


def _generated(call: Node, rows: Rows) -> tuple[np.ndarray, dict[str, pa.Array]]:
    """For each new row the one that it comes from, and its fields."""
    if call.name == "stack":
        n_rows, *cells = call.args
        width = len(cells) // n_rows.value.as_py()
        lists = [Node("array", tuple(cells[at::width])) for at in range(width)]
        call = Node("inline", (Node("arrays_zip", tuple(lists)),))
    inner, offsets = members(arrays.require_list(column_of(call.args[0], rows)))
    places = owners(offsets)
    if call.name == "inline":
        return places, dict(zip((each.name for each in inner.type), inner.flatten(), strict=True))
    positions = pa.array(np.arange(len(inner)) - offsets[places], pa.int32())
    return places, ({"pos": positions} if call.name == "posexplode" else {}) | {"col": inner}
