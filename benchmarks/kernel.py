"""Time the kernel beside pyfim on one thread, and print a Markdown table."""

import sys
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from statistics import geometric_mean
from typing import Any

import fim
import numpy as np

from benchmarks.coded import Coded, count_and_rank, count_itemsets, read_coded
from benchmarks.tables import print_header, print_row
from benchmarks.timing import ms, timed
from benchmarks.workloads import ITEMSET_KINDS, chosen_workloads, parser_for
from sparkarm.kernels.core.ragged import Ragged
from sparkarm.kernels.transactions.shards import Shard, Share
from sparkarm.mining.prepare.counting import least_count


def main() -> None:
    parser = parser_for(
        __spec__.name, __doc__, ["sparse", "dense", "large", "held-out", *ITEMSET_KINDS]
    )
    arguments = parser.parse_args()
    print_header("data", "min_support", "itemsets", "pyfim", "sparkarm", "ratio")
    ratios = defaultdict(list)
    for workload, path in chosen_workloads(arguments):
        coded, support = read_coded(path), workload.min_support
        kind = workload.kind if workload.kind in ITEMSET_KINDS else "all"
        n_ours, ours = timed(partial(_with_sparkarm, coded, support, kind), arguments.repeats)
        n_theirs, theirs = _time_pyfim(coded, support, kind, arguments.repeats)
        if n_ours != n_theirs:
            sys.exit(f"The counts differ on {workload}: {n_ours} and {n_theirs}")
        ratios["held-out" if workload.kind == "held-out" else kind].append(theirs / ours)
        name = workload.data if kind == "all" else f"{workload.data}, {kind}"
        cells = [name, str(support), f"{n_ours:,}", ms(theirs), ms(ours)]
        print_row(*cells, f"{theirs / ours:.1f}x")
    for kind, each in ratios.items():
        print(f"\nGeometric mean ({kind}): {geometric_mean(each):.2f}x")


def _with_sparkarm(coded: Coded, min_support: float, kind: str) -> int:
    ranked = count_and_rank(coded, min_support)
    owners = Ragged.of_singles(np.zeros(len(ranked.counts), np.int32))
    return count_itemsets(ranked, Shard.of_baskets(ranked.baskets), Share.of(owners, 0), kind)


def _time_pyfim(coded: Coded, min_support: float, kind: str, repeats: int) -> tuple[int, float]:
    """The better of its two miners, less the time of a run in which nothing is frequent."""
    baskets = coded.baskets
    # With one empty basket no item is in all of them, which pyfim would leave out.
    lists = [row.tolist() for row in np.split(baskets.values, baskets.offsets[1:])]

    def count(miner: Callable[..., Any], min_count: int) -> int:
        return int(sum(dict(miner(lists, target=kind[0], supp=-min_count, report="#")).values()))

    min_count = least_count(min_support, baskets.n_rows)
    runs = [timed(partial(count, miner, min_count), repeats) for miner in (fim.fpgrowth, fim.eclat)]
    _, reading = timed(partial(count, fim.fpgrowth, len(lists) + 1), repeats)
    return runs[0][0], min(seconds for _, seconds in runs) - reading


if __name__ == "__main__":
    main()
