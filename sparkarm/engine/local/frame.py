"""A plan of batches behind the seam. Steps are chained as generators, so rows stream through."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from itertools import chain
from typing import Any, Literal, Self

import numpy as np
import pyarrow as pa

from sparkarm.engine.arrays import n_true
from sparkarm.engine.arrow_types import conformed, from_arrow, to_arrow
from sparkarm.engine.changes import Stamps, changed_file
from sparkarm.engine.containers import Provenance, is_noted_somewhere
from sparkarm.engine.hashing import spark_hash
from sparkarm.engine.interface import Batches, ByColumns, Engine, FileFormat, Frame, Row, Task
from sparkarm.engine.local import relational, writing
from sparkarm.engine.local.projection import Projection, mentioned
from sparkarm.engine.local.spilling import N_BUCKETS, Kept, Shuffle, Store, one_batch
from sparkarm.engine.local.sql.aggregates import Aggregation
from sparkarm.engine.local.sql.casts import cast, common_type
from sparkarm.engine.local.sql.evaluation import Rows, column_of, condition_of
from sparkarm.engine.local.sql.parser import Node, parse, parse_named, parse_term
from sparkarm.engine.local.sql.values import SqlError
from sparkarm.engine.local.storage import USE_SPARK
from sparkarm.engine.local.threads import run_all
from sparkarm.engine.places import Inputs
from sparkarm.engine.stopping import stop_if_asked
from sparkarm.engine.types import Column, Schema, Type
from sparkarm.sql import Name

Partition = Callable[[], Iterable[pa.RecordBatch]]
# From the positions of the columns that are wanted. A shuffle runs its input when this is called.
Plan = Callable[[Collection[int]], list[Partition]]
Step = Callable[[Batches, int], Iterable[pa.RecordBatch]]  # with the number of the partition


class LocalFrame(Frame):
    def __init__(
        self,
        engine: Engine,
        empty: pa.RecordBatch,
        plan: Plan,
        parents: Sequence["LocalFrame"] = (),
        notes: Mapping[int, Mapping[str, Any]] = {},
        reads: Inputs | None = None,
        stamps: Stamps | None = None,
    ) -> None:
        """`empty` has the names and types. `reads` and `stamps` are those of a scan."""
        self.engine, self._empty, self._plan = engine, empty, plan
        self._parents, self._notes, self._stamps = parents, notes, stamps or {}
        self._inputs = Inputs.joined([*filter(None, [reads]), *(p.inputs() for p in parents)])
        self._is_to_be_cached = False
        self._cached: list[list[Kept]] | None = None

    def _derived(self, plan: Plan, empty: pa.RecordBatch | None = None, *others: Self) -> Self:
        """Without other columns, it has the same notes."""
        empty, notes = (self._empty, self._notes) if empty is None else (empty, {})
        return type(self)(self.engine, empty, plan, (self, *others), notes)

    def _partitions(self, wanted: Collection[int] | None = None) -> list[Partition]:
        everything = range(self._empty.num_columns)
        if self._is_to_be_cached and self._cached is None:
            keep = Store().keep
            self._cached = _each(self._plan(everything), lambda batches, _: [*map(keep, batches)])
        if self._cached is not None:
            return [partial(map, lambda kept: kept(), each) for each in self._cached]
        return self._plan(everything if wanted is None else wanted)

    def _through(self, step: Step, wanted: Collection[int] | None = None) -> list[Partition]:
        return _chained(self._partitions(wanted), step)

    @cached_property
    def native(self) -> Any:
        assert self.engine.container
        notes = {column.name: column.notes for column in self.schema if column.notes}
        inputs = self._inputs if notes else Inputs.joined([])  # only baskets go on to a model
        return self.engine.container.wrap(self.collect(), Provenance.of(notes, inputs))

    @cached_property
    def schema(self) -> list[Column]:
        return [
            Column(field.name, from_arrow(field.type), self._notes.get(at, {}))
            for at, field in enumerate(self._empty.schema)
        ]

    @property
    def is_stream(self) -> bool:
        return False

    def select(self, *expressions: str) -> Self:
        projection, source = Projection(expressions, self._empty), self
        for at, window in enumerate(projection.windows):
            source = source._keyed(window.key, partial(relational.with_window, window, f"#{at}"))
        [empty] = projection.apply(source._empty, 0, range(len(projection.outputs)))

        def plan(wanted: Collection[int]) -> list[Partition]:
            def step(batches: Batches, partition: int) -> Batches:
                return (
                    rows for each in batches for rows in projection.apply(each, partition, wanted)
                )

            return source._through(step, projection.inputs(wanted))

        selected, outputs = source._derived(plan, empty), enumerate(projection.outputs)
        selected._notes = {at: self._notes.get(output.position, {}) for at, output in outputs}  # type: ignore[arg-type]
        return selected

    def where(self, condition: str) -> Self:
        node = parse(condition)
        condition_of(node, Rows.of(self._empty))

        def step(batches: Batches, partition: int) -> Batches:
            for batch in batches:
                if n_kept := n_true(holds := condition_of(node, Rows.of(batch, partition))):
                    yield batch if n_kept == len(batch) else batch.filter(holds)

        used = mentioned([node], self.columns)
        return self._derived(lambda wanted: self._through(step, used.union(wanted)))

    def group(self, keys: Sequence[str], *aggregates: str) -> Self:
        named = [(text, *parse_named(text)) for text in (*keys, *aggregates)]
        nodes = [node for _, node, _ in named]
        names = [(aliases or [n.value if n.name == ":column" else t])[0] for t, n, aliases in named]
        aggregation = Aggregation(nodes[: len(keys)], nodes[len(keys) :])
        nothing, used = aggregation.begin(Rows.of(self._empty)), mentioned(nodes, self.columns)

        def begin(batches: Batches, _: int) -> Batches:
            return (aggregation.begin(Rows.of(batch)) for batch in batches)

        def finish(rows: pa.RecordBatch) -> pa.RecordBatch:
            return pa.RecordBatch.from_arrays(aggregation.finish(rows), names)

        begun = self._derived(lambda _: self._through(begin, used), nothing)
        return begun._keyed([parse(Name(name)) for name in begun.columns[: len(keys)]], finish)

    def _keyed(
        self, key: Sequence[Node], whole: Callable[[pa.RecordBatch], pa.RecordBatch]
    ) -> Self:
        """`whole` gets all rows of some keys as one batch."""

        def buckets_of(batch: pa.RecordBatch) -> np.ndarray:
            if not key:
                return np.zeros(len(batch), np.int32)
            hashes = spark_hash([column_of(node, Rows.of(batch)) for node in key])
            return np.asarray(hashes & N_BUCKETS - 1)

        def plan(_: Collection[int]) -> list[Partition]:
            shuffle = self._shuffled(buckets_of, N_BUCKETS if key else 1)

            def rows(first: int, end: int) -> Batches:
                yield whole(one_batch(shuffle.batches(first, end) or [self._empty]))

            return [partial(rows, *buckets) for buckets in shuffle.even_ranges()]

        return self._derived(plan, whole(self._empty)[:0])

    def _shuffled(self, buckets_of: Callable[[pa.RecordBatch], np.ndarray], number: int) -> Shuffle:
        shuffle = Shuffle(buckets_of, number)
        _each(self._partitions(), lambda batches, at: shuffle.add(at, batches))
        return shuffle

    def join(self, other: Self, on: str, how: Literal["inner", "left"]) -> Self:
        def plan(_: Collection[int]) -> list[Partition]:
            right = one_batch(other.collect().to_batches() or [other._empty])
            return self._through(lambda rows, _: (relational.join(r, right, on, how) for r in rows))

        return self._derived(plan, relational.join(self._empty, other._empty, on, how), other)

    def union(self, other: Self) -> Self:
        types = list(map(common_type, self._empty.schema.types, other._empty.schema.types))

        def alike(batch: pa.RecordBatch) -> pa.RecordBatch:
            return pa.RecordBatch.from_arrays(list(map(cast, batch.columns, types)), self.columns)

        def plan(wanted: Collection[int]) -> list[Partition]:
            both = self._partitions(wanted) + other._partitions(wanted)
            return _chained(both, lambda batches, _: map(alike, batches))

        return self._derived(plan, alike(self._empty), other)

    def first(self, n: int, *order: str) -> Self:
        if not order:
            return self._derived(lambda wanted: [partial(_up_to, n, self._partitions(wanted))])
        best = partial(relational.first_rows, n, list(map(parse_term, order)))

        def plan(_: Collection[int]) -> list[Partition]:
            found = _each(
                self._partitions(), lambda batches, _: best(chain([self._empty], batches))
            )
            return [lambda: [best([self._empty, *found])]]

        return self._derived(plan)

    def renamed(self, *names: str) -> Self:
        def rename(batch: pa.RecordBatch) -> pa.RecordBatch:
            return pa.RecordBatch.from_arrays(batch.columns, list(names))

        plan = partial(self._through, lambda batches, _: map(rename, batches))
        renamed = self._derived(plan, rename(self._empty))
        renamed._notes = self._notes
        return renamed

    def drop(self, *names: str) -> Self:
        gone = set(map(str.lower, names))
        return self.select(*(Name(name) for name in self.columns if name.lower() not in gone))

    def noted(self, column: str, notes: Mapping[str, Any]) -> Self:
        noted = self._derived(self._partitions)
        noted._notes = {**self._notes, self.columns.index(column): notes}
        return noted

    def run(self, task: Task, schema: Schema, *arguments: Any) -> Self:
        fields = pa.schema({name: to_arrow(kind) for name, kind in schema.items()})

        def step(batches: Batches, _: int) -> Batches:
            for batch in task(filter(len, batches), *arguments):
                columns = list(map(conformed, batch.columns, fields.types))
                yield pa.RecordBatch.from_arrays(columns, schema=fields)

        return self._derived(lambda _: self._through(step), empty_batch(fields))

    def with_column(
        self, name: str, kind: Type, function: ByColumns, inputs: Sequence[str]
    ) -> Self:
        def extended(batch: pa.RecordBatch) -> pa.RecordBatch:
            columns = [column_of(parse(each), Rows.of(batch)) for each in inputs]
            new = conformed(function(*columns) if len(batch) else pa.nulls(0), to_arrow(kind))
            return pa.RecordBatch.from_arrays([*batch.columns, new], [*self.columns, name])

        def plan(_: Collection[int]) -> list[Partition]:
            return self._through(lambda batches, _: map(extended, batches))

        longer = self._derived(plan, extended(self._empty))
        longer._notes = self._notes
        return longer

    def by_group(self, n_groups: int) -> Self:
        def plan(_: Collection[int]) -> list[Partition]:
            shuffle = self._shuffled(lambda batch: batch["group"].to_numpy(), n_groups)
            return [partial(shuffle.batches, group, group + 1) for group in range(n_groups)]

        return self._derived(plan)

    def sorted_by_key(self, key: Sequence[str], order: Sequence[str]) -> Self:
        nodes, terms = list(map(parse, key)), list(map(parse_term, order))
        return self._keyed(nodes, partial(relational.sort, nodes, terms))

    def in_source_order(self) -> Self:
        return self.coalesce(1)

    def coalesce(self, n_partitions: int) -> Self:
        def plan(wanted: Collection[int]) -> list[Partition]:
            partitions = self._partitions(wanted)
            runs = np.array_split(
                range(len(partitions)), max(1, min(n_partitions, len(partitions)))
            )
            return [partial(_one_after_another, [partitions[at] for at in run]) for run in runs]

        return self._derived(plan)

    def collect(self) -> pa.Table:
        batches = chain(*_each(self._partitions(), lambda batches, _: list(batches)))
        return pa.Table.from_batches(filter(len, batches), self._empty.schema)

    def rows(self, limit: int | None = None) -> list[Row]:
        table = (self if limit is None else self.first(limit)).collect()
        return list(zip(*(column.to_pylist() for column in table.columns), strict=True))

    def count(self) -> int:
        return sum(_each(self._partitions([]), lambda batches, _: sum(map(len, batches))))

    def write(self, folder: str, format: FileFormat) -> None:
        with writing.into(folder, format, self._empty) as write_part:
            _each(self._partitions(), write_part)

    def observed(self, *aggregates: str) -> tuple[Self, Callable[[], Mapping[str, Any] | None]]:
        nodes, aliases = zip(*map(parse_named, aggregates), strict=True)
        aggregation, used = Aggregation([], nodes), mentioned(nodes, self.columns)
        found: dict[int, list[pa.RecordBatch] | None] = {}  # for each partition, once it has ended

        def step(batches: Batches, partition: int) -> Batches:
            begun = [aggregation.begin(Rows.of(self._empty))]
            for batch in batches:
                begun.append(aggregation.begin(Rows.of(batch)))
                yield batch
            found[partition] = begun

        def plan(wanted: Collection[int]) -> list[Partition]:
            partitions = self._through(step, used.union(wanted))
            found.update({at: found.get(at) for at in range(len(partitions))})
            return partitions

        def metrics() -> Mapping[str, Any] | None:
            if not found or None in found.values():
                return None
            begun = one_batch([batch for each in found.values() for batch in each or ()])
            results = zip(aliases, aggregation.finish(begun), strict=True)
            return {name: values[0].as_py() for [name], values in results}

        return self._derived(plan), metrics

    def cache(self) -> bool:
        self._is_to_be_cached = True
        return True

    def release(self) -> None:
        self._is_to_be_cached, self._cached = False, None

    def inputs(self) -> Inputs:
        return self._inputs

    def watch_files(self) -> Callable[[], str | None] | None:
        stamps = {file: stamp for scan in self._scans() for file, stamp in scan.items()}
        return partial(changed_file, stamps) if stamps else None

    def _scans(self) -> Iterator[Stamps]:
        if self._cached is None:
            yield self._stamps
            for parent in self._parents:
                yield from parent._scans()

    def watch_use(self, column: str) -> Callable[[], bool]:
        return partial(is_noted_somewhere, self.find(column, "").notes)


def empty_batch(schema: pa.Schema) -> pa.RecordBatch:
    return pa.RecordBatch.from_arrays([pa.nulls(0, kind) for kind in schema.types], schema.names)


def _batches_of(partition: Partition) -> Batches:
    for batch in partition():
        stop_if_asked()
        yield batch


def _chained(partitions: list[Partition], step: Step) -> list[Partition]:
    return [partial(_stepped, step, each, at) for at, each in enumerate(partitions)]


def _stepped(step: Callable[[Batches, int], Any], partition: Partition, number: int) -> Any:
    return step(_batches_of(partition), number)


def _each(partitions: list[Partition], action: Callable[[Batches, int], Any]) -> list[Any]:
    try:
        return run_all(_chained(partitions, action))
    except SqlError as error:  # which only these values show
        raise SqlError(f"An expression needs Spark for this input: {error}. {USE_SPARK}") from None


def _one_after_another(partitions: list[Partition]) -> Batches:
    return chain.from_iterable(map(_batches_of, partitions))


def _up_to(n_rows: int, partitions: list[Partition]) -> Batches:
    for batch in _one_after_another(partitions):
        yield batch[:n_rows]
        if (n_rows := n_rows - len(batch)) <= 0:
            return
