"""Time each of many groups alone, and print a Markdown table of their balance and their shuffle."""

import time
from functools import partial
from statistics import mean, median
from timeit import repeat

import numpy as np
import pyarrow as pa

from benchmarks.coded import Ranked, count_and_rank, count_itemsets, read_coded
from benchmarks.tables import print_header, print_row
from benchmarks.workloads import chosen_workloads, parser_for
from sparkarm.engine.hashing import mixed
from sparkarm.engine.serialize import SerializedBlocks
from sparkarm.engine.types import LONG
from sparkarm.kernels.fpgrowth.search import DENSE_RANKS
from sparkarm.kernels.transactions.buckets import PairFilter, add_pairs
from sparkarm.kernels.transactions.shards import Shard, Share
from sparkarm.mining.itemsets.constraints import Constraints, find_constraints
from sparkarm.mining.itemsets.groups import plan_mining_groups
from sparkarm.mining.itemsets.pfp import cut_for_groups
from sparkarm.mining.prepare.packing import BLOCK_BYTES
from sparkarm.mining.prepare.segments import Segments
from sparkarm.mining.prepare.vocabulary import InputStats, Vocabulary
from sparkarm.options import MiningOptions


def main() -> None:
    parser = parser_for(__spec__.name, __doc__, ["large", "balance"])
    parser.add_argument("--groups", type=int, nargs="+", default=[16, 64, 256])
    arguments = parser.parse_args()
    figures = "cutting", "shuffled", "mean group", "slowest group", "ratio", "of itemsets"
    print_header("data", "groups", *figures)
    for workload, path in chosen_workloads(arguments):
        ranked = count_and_rank(read_coded(path), workload.min_support)
        for n_groups in arguments.groups:
            cutting, n_bytes, times, counts = _measure(ranked, n_groups, arguments.repeats)
            print_row(
                f"{workload.data} at {workload.min_support}",
                n_groups,
                f"{cutting:.2f} s",
                f"{n_bytes / 1e6:,.0f} MB",
                *(f"{1000 * figure(times):.1f} ms" for figure in (mean, max)),
                *(f"{max(each) / mean(each):.2f}" for each in (times, counts)),
            )


def _measure(
    ranked: Ranked, n_groups: int, repeats: int
) -> tuple[float, int, list[float], list[int]]:
    """The time to cut and pack all shards, their bytes, and each group's time and itemsets."""
    baskets = ranked.baskets
    groups = plan_mining_groups(_constraints(ranked), n_groups, n_groups)
    n_blocks = 1 + baskets.values.nbytes // BLOCK_BYTES
    blocks = [
        Shard.of_baskets(baskets.take(rows))
        for rows in np.array_split(np.arange(baskets.n_rows), n_blocks)
    ]
    is_dense = len(ranked.counts) <= DENSE_RANKS
    cut = partial(cut_for_groups, groups, False, None if is_dense else _pairs(ranked), is_dense)
    next(cut(Shard.of_baskets(baskets.head(1))))  # compiles

    start, by_group = time.perf_counter(), [SerializedBlocks() for _ in range(n_groups)]
    for block in blocks:
        for stored, shard in zip(by_group, cut(block), strict=True):
            stored.add(shard)
    cutting = time.perf_counter() - start

    times, counts = [], []
    for group, stored in enumerate(by_group):
        grow = partial(count_itemsets, ranked, Shard.join(stored), Share.of(groups.owners, group))
        counts.append(grow())
        times.append(median(repeat(grow, number=1, repeat=repeats)))
    return cutting, sum(stored.n_bytes for stored in by_group), times, counts


def _pairs(ranked: Ranked) -> PairFilter:
    buckets, hashes = np.zeros(1 << 20, np.int32), mixed(np.arange(len(ranked.counts))).view("i8")
    add_pairs(buckets, *Shard.of_baskets(ranked.baskets), hashes)
    return PairFilter.of(buckets.astype(np.int64), hashes, ranked.min_count)


def _constraints(ranked: Ranked) -> Constraints:
    """With a given number of groups, their owners follow from the counts alone."""
    n, counts, ranks = (
        ranked.baskets.n_rows,
        ranked.counts,
        np.arange(len(ranked.counts), dtype=np.int32),
    )
    stats = InputStats(n, n, 0, len(ranks), int(counts.sum()), 0, 0)
    segments = Segments({}, pa.table({}), np.array([n]), np.array([ranked.min_count]))
    vocabulary = Vocabulary(stats, segments, LONG, pa.array(ranks), 0 * ranks, counts, ranks)
    return find_constraints(vocabulary, MiningOptions(min_count=ranked.min_count), None)


if __name__ == "__main__":
    main()
