"""Write a seeded Apache log of any size as a folder of text files."""

import argparse
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.random import Generator

from benchmarks.generate import Numbers, popular

LINES_IN_A_FILE = 1_000_000
N_PAGES = 5_000

_BOT_SHARE = 0.1
_FIRST_SECOND, _SECONDS_IN_A_FILE = 1_700_000_000, 6 * 3600
_AGENT = '"Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"'


def visits(dice: Generator, n_pages: int) -> tuple[Numbers, Numbers]:
    """The number of pages in each visit, and the pages. Most follow one of three links."""
    opens = dice.random(n_pages) < 1 / 6
    opens[0] = True
    links = popular(np.random.default_rng(0), N_PAGES, 3 * N_PAGES).reshape(-1, 3)
    pages, link = popular(dice, N_PAGES, n_pages), dice.choice(3, n_pages, p=[0.6, 0.3, 0.1])
    waiting = ~opens & (dice.random(n_pages) < 0.7)
    while len(ready := np.flatnonzero(waiting & ~np.roll(waiting, 1))):
        pages[ready], waiting[ready] = links[pages[ready - 1], link[ready]], False
    return np.diff(np.flatnonzero(opens), append=n_pages), pages


def _lines(dice: Generator, file: int, n_lines: int) -> pa.Array:
    """A tenth comes from one crawler that never rests. Half of the others are images."""
    n_crawled = int(_BOT_SHARE * n_lines)
    sizes, pages = visits(dice, (n_lines - n_crawled) // 2)
    waits = np.cumsum(dice.integers(2, 90, len(pages)))
    waits -= waits[np.cumsum(sizes) - sizes].repeat(sizes)
    seconds = dice.integers(_SECONDS_IN_A_FILE, size=len(sizes)).repeat(sizes) + waits
    clients = dice.integers(1, 1 << 24, len(sizes)).repeat(sizes)

    is_image = np.repeat([0, 1, 0], [len(pages), len(pages), n_crawled])
    pages = np.concatenate([pages, pages, dice.integers(N_PAGES, size=n_crawled)])
    seconds = np.concatenate([seconds, seconds, dice.integers(_SECONDS_IN_A_FILE, size=n_crawled)])
    clients = np.concatenate([clients, clients, np.zeros(n_crawled, np.int64)])
    times = pa.array(_FIRST_SECOND + file * _SECONDS_IN_A_FILE + np.arange(seconds.max() + 1))
    stamps = pc.strftime(times.cast(pa.timestamp("s")), " - - [%d/%b/%Y:%H:%M:%S +0000] ")
    parts = [
        *("10.", clients >> 16, ".", clients >> 8 & 255, ".", clients & 255, stamps.take(seconds)),
        *('"GET /shop/article-', pages, pa.array([".html", ".png"]).take(is_image)),
        *(' HTTP/1.1" 200 ', dice.integers(90_000, size=len(pages)), f' "-" {_AGENT}\n'),
    ]
    texts = (pa.array(p).cast(pa.string()) if isinstance(p, np.ndarray) else p for p in parts)
    return pc.binary_join_element_wise(*texts, "").take(np.argsort(seconds, kind="stable"))


def generate(n_lines: int, folder: Path, seed: int = 0) -> Path:
    folder.mkdir(parents=True)
    for file, first in enumerate(range(0, n_lines, LINES_IN_A_FILE)):
        dice = np.random.default_rng([seed, file, 1])
        lines = _lines(dice, file, min(LINES_IN_A_FILE, n_lines - first))
        text = pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "")[0]
        (folder / f"access.log.{file}").write_bytes(text.as_buffer())
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.access_log", description=__doc__)
    parser.add_argument("n_lines", type=int)
    parser.add_argument("folder", type=Path, help="must not exist yet")
    parser.add_argument("--seed", type=int, default=0)
    generate(**vars(parser.parse_args()))


if __name__ == "__main__":
    main()
