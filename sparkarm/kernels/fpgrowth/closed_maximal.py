"""The tests that tell closed sets, maximal sets and generators during the search.

The search sees only the items of lower ranks, so these tests look at whole baskets. An item that it
has passed over, and that stands in all baskets of an itemset, also stands in those of every itemset
that grows from it: none of them is closed. That is the pruning of Uno, Kiyomi and Arimura's LCM.
"""

from typing import NamedTuple

import numpy as np

from sparkarm.kernels.core.ragged import Ints, Longs, Records, row
from sparkarm.kernels.fpgrowth.search import CLOSED, GENERATORS, Limits, Search
from sparkarm.kernels.jit import step
from sparkarm.kernels.transactions.ancestry import Ancestry, has_relative
from sparkarm.kernels.transactions.vertical import (
    Vertical,
    cover_of,
    first_row,
    is_within,
    of_item,
    seek,
    weigh,
)

_SPARSE_ROWS = 4  # in a word of a cover


class _Candidate(NamedTuple):
    """An itemset whose baskets are those of `required`, and the extensions to look for."""

    required: Ints
    optional: Ints
    above: int  # the search itself finds the extensions up to this rank
    unrelated_to: Ints  # in a taxonomy, an extension must be no relative of these items


@step
def can_prune(
    vertical: Vertical,
    ancestry: Ancestry | None,
    items: Records,
    search: Search,
    depth: int,
    limits: Limits,
) -> bool:
    """Whether neither the current itemset nor any that grows from it is of the wanted kind."""
    level, required = search.levels[depth], search.required[:depth]
    if limits.kind == GENERATORS:
        # The search has taken the perfect extensions out, except among relatives.
        return not _is_generator(vertical, required, depth - 1 - (ancestry is None))
    optional, n_tail = search.optional[: level.n_optional], level.next - level.first
    passed = items[level.next].rank
    # Among relatives the search takes no perfect extensions, so it finds none by itself.
    candidate = _Candidate(required, optional, passed if ancestry is None else -1, required)
    level.is_open = _has_extension(vertical, ancestry, candidate, 0, search.tried)
    if not level.is_open or depth + level.n_optional + n_tail >= limits.max_length:
        return False  # every set of the greatest length counts
    if ancestry is None:
        return True
    # The extension has to fit with every item that may yet follow.
    for position in range(n_tail):
        search.required[depth + position] = items[level.first + position].rank
    candidate = _Candidate(required, optional, passed, search.required[: depth + n_tail])
    return _has_extension(vertical, ancestry, candidate, 0, search.tried)


@step
def listed_freq(
    vertical: Vertical,
    ancestry: Ancestry | None,
    items: Records,
    search: Search,
    depth: int,
    limits: Limits,
) -> int:
    """Once the current itemset is extended: the count with which its family is listed, or 0."""
    level, below = search.levels[depth], search.levels[depth + 1]
    freq, suffix = items[level.next].freq, search.required[0]
    if limits.kind == GENERATORS:
        below.n_optional = 0
        return freq
    if depth + below.n_optional >= limits.max_length:
        return freq
    if limits.kind == CLOSED or level.is_open:
        return 0 if level.is_open else freq

    min_count, frequent_count = limits.min_counts[suffix], limits.frequent_counts[suffix]
    n_tail = below.end - below.first
    if n_tail:
        # If the itemset is frequent with all that may follow it, nothing else below is maximal.
        if ancestry is not None or depth + below.n_optional + n_tail >= limits.max_length:
            return 0
        for position in range(n_tail):
            rank = items[below.end - 1 - position].rank
            search.required[depth + position] = search.optional[below.n_optional + position] = rank
        freq = weigh(vertical, cover_of(vertical, search.required[: depth + n_tail]))
        if freq < frequent_count:
            return 0
        below.end, below.n_optional = below.first, below.n_optional + n_tail
    candidate = _Candidate(
        search.required[: depth + n_tail],
        search.optional[: below.n_optional],
        search.required[depth - 1] if min_count == frequent_count else -1,
        search.required[:depth],
    )
    cover = cover_of(vertical, candidate.required)
    if freq > frequent_count and freq < _SPARSE_ROWS * (cover.stop - cover.start):
        is_extended = _has_frequent_extension(
            vertical, ancestry, candidate, freq, frequent_count, search
        )
    else:
        slack = freq - frequent_count
        is_extended = _has_extension(vertical, ancestry, candidate, slack, search.tried)
    return freq * (freq >= min_count and not is_extended)


@step
def _has_extension(
    vertical: Vertical, ancestry: Ancestry | None, candidate: _Candidate, slack: int, tried: Longs
) -> bool:
    """Whether some further item stands in all but `slack` of the candidate's baskets.

    Such an item is in one of the first `slack + 1`, and without slack also in the last.
    """
    cover, weight = cover_of(vertical, candidate.required), 0
    mark, worth_trying = _mark_members(candidate, tried), 0
    if not slack and cover.stop > cover.start and vertical.words[np.uintp(cover.stop - 1)]:
        worth_trying, last_word = mark - 1, vertical.words[np.uintp(cover.stop - 1)]
        for rank in row(vertical.rows, first_row(vertical, cover.stop - 1, last_word)):
            tried[np.uint32(rank)] = max(tried[np.uint32(rank)], worth_trying)
    for at in range(cover.start, cover.stop):
        word = vertical.words[np.uintp(at)]
        while word:
            index = first_row(vertical, at, word)
            for rank in row(vertical.rows, index):
                if (rank > candidate.above) & (worth_trying <= tried[np.uint32(rank)] < mark):
                    tried[np.uint32(rank)] = mark
                    if is_within(vertical, cover, of_item(vertical, rank), slack):  # noqa: SIM102
                        if not has_relative(ancestry, candidate.unrelated_to, rank):
                            return True
            weight, word = weight + vertical.weights[index], word & (word - 1)
            if weight > slack:
                return False
    return False


@step
def _has_frequent_extension(
    vertical: Vertical,
    ancestry: Ancestry | None,
    candidate: _Candidate,
    freq: int,
    min_count: int,
    search: Search,
) -> bool:
    """As `_has_extension`, by adding up the candidate's baskets: better if they are few."""
    tally, seen, n_seen, highest = search.tally, search.codes, 0, 0
    mark = _mark_members(candidate, search.tried)
    cover = cover_of(vertical, candidate.required)
    at, word = cover.start - 1, 0
    while freq and highest + freq >= min_count:  # `freq` is that of the rows that are left
        while not word:
            at += 1
            word = vertical.words[np.uintp(at)]
        index, word = first_row(vertical, at, word), word & (word - 1)
        ranks, weight = row(vertical.rows, index), vertical.weights[np.uintp(index)]
        position, freq = len(ranks) - 1, freq - weight
        while position >= 0 and ranks[np.uintp(position)] > candidate.above:
            rank, position = np.uint32(ranks[np.uintp(position)]), position - 1
            if search.tried[rank] != mark:
                seen[np.uintp(n_seen)] = rank
                n_seen += tally[rank] == 0
                tally[rank] += weight
                highest = max(highest, tally[rank])
        if ancestry is None and highest >= min_count:
            break
    is_found = False
    for each in seen[:n_seen]:
        if tally[np.uint32(each)] >= min_count and not is_found:
            is_found = not has_relative(ancestry, candidate.unrelated_to, each)
        tally[np.uint32(each)] = 0
    return is_found


@step
def _mark_members(candidate: _Candidate, tried: Longs) -> int:
    """Begin a test, and return its mark. The number below it is free too."""
    mark = tried[-1] = tried[-1] + 2
    for rank in candidate.required:
        tried[np.uint32(rank)] = mark
    for rank in candidate.optional:
        tried[np.uint32(rank)] = mark
    return mark


@step
def _is_generator(vertical: Vertical, ranks: Ints, last_tested: int) -> bool:
    """Whether leaving out any one item raises the count. A single item always passes."""
    position = last_tested if len(ranks) > 1 else -1
    while position >= 0 and _has_row_without(vertical, ranks, position):
        position -= 1
    return position < 0


@step
def _has_row_without(vertical: Vertical, ranks: Ints, missing: int) -> bool:
    lead = cover_of(vertical, ranks[:missing]) if missing else of_item(vertical, ranks[1])
    holders = of_item(vertical, ranks[missing])
    for at in range(lead.start, lead.stop):
        place = vertical.places[np.uintp(at)]
        held, holders = seek(vertical, holders, place)
        word, position = vertical.words[np.uintp(at)] & ~held, missing + 1
        while word and position < len(ranks):
            word &= seek(vertical, of_item(vertical, ranks[position]), place)[0]
            position += 1
        if word:
            return True
    return False
