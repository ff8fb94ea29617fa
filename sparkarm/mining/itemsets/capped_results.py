"""Results that are mined once, counted against `max_results`, and cached in blocks."""

import math
from collections.abc import Iterator
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

import pyarrow as pa

from sparkarm.engine import tasks
from sparkarm.engine.caches import Caches
from sparkarm.engine.interface import Batches, Engine, Frame
from sparkarm.engine.serialize import deserialized, serialized
from sparkarm.engine.stopping import stop_if_asked
from sparkarm.engine.types import BINARY
from sparkarm.mining.itemsets.groups import count_up_to

# The blocks of one cached partition, before packing. While Spark spills a partition, its default
# serializer holds hundreds of megabytes of it on the heap, so a partition must stay small.
PARTITION_BYTES = 128 << 20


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
    grown: Frame  # with the column `block`
    reports: list[SomeReport]
    is_within_cap: bool


def grow_capped(
    shards: Frame,
    search: Search[SomeReport],
    cap: int,
    caches: Caches,
    keep: bool = True,
) -> CappedResults[SomeReport]:
    """A result that is not kept, or passes the cap, has its reports but cannot be listed."""

    def attempt(group_cap: int) -> tuple[list[float], tuple[Frame, list[Any]]]:
        schema = {"block": BINARY, "report": BINARY}
        grown = caches.add(shards.run(_grow_and_report, schema, search, group_cap))
        closings = list(deserialized(grown.select("report").collect()["report"]))
        return [report.n_results for report, _ in closings], (grown, closings)

    cores = shards.engine.n_cores
    n_results, (grown, closings) = count_up_to(cap, search.n_groups, cores, attempt)
    reports, sizes = zip(*closings, strict=True)
    if keep and n_results <= cap:
        if max(sizes) > PARTITION_BYTES:
            n_partitions = max(search.n_groups, math.ceil(sum(sizes) / PARTITION_BYTES))
            spread = tasks.send(shards, _grow_and_spread, n_partitions, search, n_partitions)
            grown = caches.add(spread.select("payload AS block"))
            grown.count()  # now, while the input is still cached
        caches.keep(grown)
    return CappedResults(grown, list(reports), n_results <= cap)


def cap_on_driver(
    engine: Engine, report: SomeReport, blocks: Iterator[Any], cap: int
) -> CappedResults[SomeReport]:
    """The same for blocks that the driver has. They become part of the plan, and need no cache."""
    cells = []
    for block in blocks:
        report.add(block)
        if report.n_results > cap:
            break
        cells.append(serialized(block))
    batches = [pa.RecordBatch.from_pydict({"block": cell}) for cell in cells or [serialized(None)]]
    grown = engine.small_frame(batches, {"block": BINARY})
    return CappedResults(grown, [report], report.n_results <= cap)


def _grow_and_report(batches: Batches, search: Search[Report], cap: int) -> Batches:
    """Rows that hold either a block, or a group's closing report and the size of its blocks.

    A group stops beyond `cap` results. Once its partition is full it only counts, so an explosion
    fills neither memory nor disk.
    """
    for report, blocks in search.grow(batches):
        n_bytes = 0
        for block in blocks:
            stop_if_asked()
            report.add(block)
            if report.n_results > cap:
                break
            n_bytes += block.n_bytes
            if n_bytes <= PARTITION_BYTES:
                yield pa.RecordBatch.from_pydict(
                    {"block": serialized(block), "report": serialized(None)}
                )
        closing = serialized((report, n_bytes))
        yield pa.RecordBatch.from_pydict({"block": serialized(None), "report": closing})


def _grow_and_spread(
    batches: Batches, search: Search[Report], n_partitions: int
) -> Iterator[tuple[int, Any]]:
    for report, blocks in search.grow(batches):
        first = report.group * n_partitions // search.n_groups
        for turn, block in enumerate(blocks, first):
            yield turn % n_partitions, block
