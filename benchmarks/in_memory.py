"""Time a warm call from baskets in memory to a pandas frame of itemsets, beside the peers'."""

import multiprocessing
import resource
import sys
import time
import warnings
from contextlib import suppress
from functools import partial
from importlib import import_module
from multiprocessing.connection import Connection
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
from scipy.sparse import csr_matrix

import sparkarm
from benchmarks.coded import read_coded
from benchmarks.tables import print_header, print_row
from benchmarks.timing import ms, timed
from benchmarks.workloads import chosen_workloads, parser_for

PEERS = {"rusket": "rusket", "mlxtend": "mlxtend.frequent_patterns"}
PEER_SECONDS = 20
_PEER_BYTES = 12 << 30


def main() -> None:
    parser = parser_for(__spec__.name, __doc__, ["sparse", "dense", "large", "held-out"])
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    arguments = parser.parse_args()
    print_header("data", "min_support", "itemsets", "sparkarm", "from lists", *arguments.peers)
    ratios = []
    for workload, path in chosen_workloads(arguments):
        baskets, support = pq.read_table(path), workload.min_support
        frame = baskets.to_pandas(types_mapper=pd.ArrowDtype)  # as `read_baskets` gives it
        n_itemsets, ours = timed(partial(_count, frame, support), arguments.repeats)
        _, from_lists = timed(partial(_count, baskets["items"].to_pylist(), support), 1)
        cells = [workload.data, support, n_itemsets, ms(ours), ms(from_lists)]
        for peer in arguments.peers:
            n_theirs, theirs = _time_peer(peer, path, support, arguments.repeats)
            if n_theirs not in (None, n_itemsets):
                sys.exit(f"{peer} finds {n_theirs} itemsets in {workload}, not {n_itemsets}")
            over = "over " * (n_theirs is None)
            cells.append(f"{over}{ms(theirs)} ({theirs / ours:.1f}x)" if theirs else "failed")
            ratios += [theirs / ours] * (peer == "rusket" and theirs > 0)
        print_row(*cells)
    if ratios:
        print(f"\nGeometric mean against rusket: {geometric_mean(ratios):.1f}x")


def _count(baskets: Any, min_support: float) -> int:
    model = sparkarm.mine(baskets, min_support=min_support)
    return len(model.itemsets)


def _time_peer(peer: str, path: Path, min_support: float, repeats: int) -> tuple[int | None, float]:
    """In a process that can be stopped. The count and the least time, which is 0 if it failed."""
    context = multiprocessing.get_context("spawn")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=_run_peer, args=[peer, path, min_support, sender])
    process.start()
    sender.close()
    runs: list[tuple[int, float]] = []
    try:
        receiver.recv()
        while len(runs) <= repeats * (peer == "rusket") and receiver.poll(PEER_SECONDS):
            runs.append(receiver.recv())
    except EOFError:
        return None, 0
    finally:
        process.kill()
    return min(runs) if runs else (None, PEER_SECONDS)


def _run_peer(peer: str, path: Path, min_support: float, sender: Connection) -> None:
    """It gets its sparse one-hot frame ready made."""
    warnings.simplefilter("ignore")
    offsets, codes = read_coded(path).baskets
    matrix = csr_matrix((np.ones(len(codes), np.bool_), codes, offsets))
    miner, table = import_module(PEERS[peer]).fpgrowth, pd.DataFrame.sparse.from_spmatrix(matrix)
    resource.setrlimit(resource.RLIMIT_DATA, (_PEER_BYTES, _PEER_BYTES))
    sender.send("ready")
    with suppress(MemoryError):
        while True:
            start = time.perf_counter()
            n_itemsets = len(miner(table, min_support=min_support))
            sender.send((n_itemsets, time.perf_counter() - start))


if __name__ == "__main__":
    main()
