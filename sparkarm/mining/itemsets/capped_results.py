"""Results that are mined once, counted against `max_results`, and kept in blocks."""

import math
import warnings
from collections.abc import Callable, Iterator
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

import pyarrow as pa

from sparkarm.engine import tasks
from sparkarm.engine.caches import Caches
from sparkarm.engine.interface import Batches, Engine, Frame
from sparkarm.engine.kept import Kept
from sparkarm.engine.serialize import deserialized, serialized
from sparkarm.engine.stopping import stop_if_asked
from sparkarm.engine.types import BINARY, LONG
from sparkarm.mining.itemsets.groups import count_up_to
from sparkarm.mining.prepare.counting import ItemCounts
from sparkarm.mining.prepare.packing import PackedBaskets

# The blocks of one cached partition, before packing. While Spark spills a partition, its default
# serializer holds hundreds of megabytes of it on the heap, so a partition must stay small.
PARTITION_BYTES = 128 << 20
KEPT_BYTES = 128 << 20  # of all groups, which the model keeps on the driver at a third of that
_LISTED_BY_FEW_TASKS = 10_000_000  # results. More need a block for each of a cluster's cores

_GROWN = {"block": BINARY, "report": BINARY, "n_bytes": LONG}
_NEEDS_A_WORK_DIR = (
    "This platform caches nothing, and the result is too large to stay on the driver, so each "
    "action mines again. Give a `work_dir` to keep it in."
)


class Report(Protocol):
    """What one group has found so far."""

    group: int
    n_results: float

    def add(self, block: Any) -> None: ...


SomeReport = TypeVar("SomeReport", bound=Report)
_Made = TypeVar("_Made", bound=Report, covariant=True)


class Search(Protocol[_Made]):
    """What a task needs to know to mine its groups."""

    @property
    def n_groups(self) -> int: ...

    def grow(self, batches: Batches) -> Iterator[tuple[_Made, Iterator[Any]]]:
        """For each group an empty report, and its blocks, which know their `n_bytes`."""


class CappedResults(NamedTuple, Generic[SomeReport]):
    grown: Kept
    reports: list[SomeReport]
    is_within_cap: bool


def grow_nearest(
    item_counts: ItemCounts,
    plan: Callable[[PackedBaskets], tuple[Frame, Search[SomeReport]]],
    cap: int,
    caches: Caches,
    keep: bool = True,
) -> CappedResults[SomeReport]:
    """Small input is mined in this process, unless its result turns out to be large."""
    if item_counts.in_process:
        shards, search = plan(item_counts.in_process)
        most_bytes = min(KEPT_BYTES, PARTITION_BYTES)
        rows = shards.run(_grow_and_report, _GROWN, search, cap, most_bytes).collect()
        reports, sizes = zip(*deserialized(rows["report"]), strict=True)
        n_results = sum(report.n_results for report in reports)
        if n_results > cap or (sum(sizes) <= most_bytes and n_results <= _LISTED_BY_FEW_TASKS):
            grown = Kept.of(rows["block"].drop_null().chunks, item_counts.baskets.frame.engine)
            return CappedResults(grown, list(reports), n_results <= cap)
    return grow_capped(*plan(item_counts.baskets), cap, caches, keep)


def grow_capped(
    shards: Frame,
    search: Search[SomeReport],
    cap: int,
    caches: Caches,
    keep: bool = True,
) -> CappedResults[SomeReport]:
    """A result that is not kept, or passes the cap, has its reports but cannot be listed."""
    engine, n_groups = shards.engine, search.n_groups
    room = KEPT_BYTES // n_groups if keep and engine.is_lazy else 0

    def attempt(group_cap: int) -> tuple[list[float], tuple[Frame, pa.Table, list[Any]]]:
        grown = caches.add(shards.run(_grow_and_report, _GROWN, search, group_cap))
        rows = grown.select(f"if(n_bytes <= {room}, block, NULL) AS block", "report").collect()
        closings = list(deserialized(rows["report"]))
        return [report.n_results for report, _ in closings], (grown, rows, closings)

    n_results, (grown, rows, closings) = count_up_to(cap, n_groups, engine.n_cores, attempt)
    reports, sizes = zip(*closings, strict=True)
    if not keep or n_results > cap:
        return CappedResults(Kept(grown), list(reports), n_results <= cap)
    if max(sizes) > PARTITION_BYTES:
        n_partitions = max(n_groups, math.ceil(sum(sizes) / PARTITION_BYTES))
        spread = tasks.send(shards, _grow_and_spread, n_partitions, search, n_partitions)
        grown = caches.add(spread.select("payload AS block"))
        if not caches.are_refused:
            grown.count()  # now, while the input is still cached
    elif engine.is_lazy and sum(sizes) <= KEPT_BYTES:
        blocks = (rows if max(sizes) <= room else grown.select("block").collect())["block"]
        return CappedResults(Kept.of(blocks.drop_null().chunks, engine), list(reports), True)
    if caches.are_refused:
        warnings.warn(_NEEDS_A_WORK_DIR, stacklevel=2)
    caches.keep(grown)
    return CappedResults(Kept(grown), list(reports), True)


def cap_on_driver(
    engine: Engine, report: SomeReport, blocks: Iterator[Any], cap: int
) -> CappedResults[SomeReport]:
    """The same for blocks that the driver has."""
    cells = []
    for block in blocks:
        report.add(block)
        if report.n_results > cap:
            break
        cells.append(serialized(block))
    return CappedResults(Kept.of(cells, engine), [report], report.n_results <= cap)


def _grow_and_report(
    batches: Batches, search: Search[Report], cap: int, most_bytes: float = math.inf
) -> Batches:
    """Rows that hold either a block, or a group's closing report and the size of its blocks.

    A group stops beyond `cap` results or `most_bytes`. Once its partition is full it only counts,
    so an explosion fills neither memory nor disk.
    """

    def row(block: object, closing: object) -> pa.RecordBatch:
        columns = [serialized(block), serialized(closing), pa.array([n_bytes])]
        return pa.RecordBatch.from_arrays(columns, list(_GROWN))

    for report, blocks in search.grow(batches):
        n_bytes = 0
        for block in blocks:
            stop_if_asked()
            report.add(block)
            n_bytes += block.n_bytes
            if report.n_results > cap or n_bytes > most_bytes:
                break
            if n_bytes <= PARTITION_BYTES:
                yield row(block, None)
        yield row(None, (report, n_bytes))


def _grow_and_spread(
    batches: Batches, search: Search[Report], n_partitions: int
) -> Iterator[tuple[int, Any]]:
    for report, blocks in search.grow(batches):
        first = report.group * n_partitions // search.n_groups
        for turn, block in enumerate(blocks, first):
            yield turn % n_partitions, block
