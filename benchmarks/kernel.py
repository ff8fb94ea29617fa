"""Time the kernel beside pyfim, rusket and mlxtend on one thread, and print a Markdown table."""

import multiprocessing
import os
import resource
import sys
import time
import warnings
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from statistics import geometric_mean, median
from typing import Any

import fim
import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix

from benchmarks.coded import Coded, count_and_rank, count_itemsets, read_coded
from benchmarks.tables import print_header, print_row
from benchmarks.workloads import ITEMSET_KINDS, chosen_workloads, parser_for
from sparkarm.kernels.core.ragged import Ragged
from sparkarm.kernels.transactions.shards import Shard, Share
from sparkarm.mining.prepare.counting import least_count

PEER_SECONDS = 20
_PEER_BYTES = 12 << 30


def main() -> None:
    parser = parser_for(
        __spec__.name, __doc__, ["sparse", "dense", "large", "held-out", *ITEMSET_KINDS]
    )
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    arguments = parser.parse_args()
    os.environ["RAYON_NUM_THREADS"] = "1"
    print_header("data", "min_support", "itemsets", "pyfim", "sparkarm", "ratio", *arguments.peers)
    ratios = defaultdict(list)
    for workload, path in chosen_workloads(arguments):
        coded, support = read_coded(path), workload.min_support
        kind = workload.kind if workload.kind in ITEMSET_KINDS else "all"
        n_ours, ours = _timed(partial(_with_sparkarm, coded, support, kind), arguments.repeats)
        n_theirs, theirs = _time_pyfim(coded, support, kind, arguments.repeats)
        if n_ours != n_theirs:
            sys.exit(f"The counts differ on {workload}: {n_ours} and {n_theirs}")
        ratios["held-out" if workload.kind == "held-out" else kind].append(theirs / ours)
        name = workload.data if kind == "all" else f"{workload.data}, {kind}"
        cells = [name, str(support), f"{n_ours:,}", _ms(theirs), _ms(ours)]
        cells += [
            f"{theirs / ours:.1f}x",
            *(_time_peer(p, coded, support) if kind == "all" else "" for p in arguments.peers),
        ]
        print_row(*cells)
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
    runs = [
        _timed(partial(count, miner, min_count), repeats) for miner in (fim.fpgrowth, fim.eclat)
    ]
    _, reading = _timed(partial(count, fim.fpgrowth, len(lists) + 1), repeats)
    return runs[0][0], min(seconds for _, seconds in runs) - reading


def _rusket() -> Any:
    from rusket import fpgrowth

    return fpgrowth


def _mlxtend() -> Any:
    from mlxtend.frequent_patterns import fpgrowth

    return fpgrowth


PEERS = {"rusket": _rusket, "mlxtend": _mlxtend}


def _time_peer(peer: str, coded: Coded, min_support: float) -> str:
    """One run, in a process that can be stopped. These peers always list the itemsets."""
    receiver, sender = multiprocessing.Pipe(duplex=False)

    def run() -> None:
        warnings.simplefilter("ignore")
        resource.setrlimit(resource.RLIMIT_AS, (_PEER_BYTES, _PEER_BYTES))
        offsets, codes = coded.baskets
        matrix = csr_matrix((np.ones(len(codes), np.bool_), codes, offsets))
        miner, table = PEERS[peer](), pd.DataFrame.sparse.from_spmatrix(matrix)
        sender.send("ready")
        with suppress(MemoryError):
            start = time.perf_counter()
            miner(table, min_support=min_support)
            sender.send(_ms(time.perf_counter() - start))

    process = multiprocessing.get_context("fork").Process(target=run)
    process.start()
    sender.close()
    try:
        receiver.recv()
        return receiver.recv() if receiver.poll(PEER_SECONDS) else f"over {PEER_SECONDS} s"
    except EOFError:
        return "failed"
    finally:
        process.kill()


def _timed(count: Callable[[], int], repeats: int) -> tuple[int, float]:
    """The count, and the median time after a run that warms up."""
    n_itemsets, times = count(), []
    for _ in range(repeats):
        start = time.perf_counter()
        count()
        times.append(time.perf_counter() - start)
    return n_itemsets, median(times)


def _ms(seconds: float) -> str:
    return f"{seconds * 1000:,.{int(seconds < 0.1)}f} ms"


if __name__ == "__main__":
    main()
