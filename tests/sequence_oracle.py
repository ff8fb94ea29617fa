"""Patterns, their rules and visits, by definition. A step is a tuple of items, ascending."""

from collections import Counter
from itertools import combinations, groupby

from tests import oracle


def patterns(sequences, min_count=1, max_length=None, max_gap=None, weights=None):
    counts = Counter()
    for sequence, weight in zip(sequences, weights or [1] * len(sequences), strict=True):
        steps = [sorted(set(step)) for step in sequence if step]
        counts.update(dict.fromkeys(_within(steps, max_length or 99, max_gap or 99), weight))
    return {pattern: freq for pattern, freq in counts.items() if freq >= min_count}


def _within(steps, max_length, max_gap):
    """Every pattern that one sequence has."""
    ending_at = []
    for step in steps:
        parts = [part for size in range(len(step)) for part in combinations(step, size + 1)]
        before = {()}.union(*ending_at[-max_gap:])
        longer = ((*prefix, part) for prefix in before for part in parts)
        ending_at.append({each for each in longer if sum(map(len, each)) <= max_length})
    return set().union(*ending_at)


def rules(counts, n, min_confidence, min_lift=None):
    found = []
    for pattern, freq in counts.items():
        if len(pattern) > 1:
            figures = freq, counts[pattern[:-1]], counts[pattern[-1:]]
            measures = tuple(oracle.measures(n, *figures).values())
            if measures[1] >= min_confidence and measures[2] >= (min_lift or 0):
                found.append((pattern[:-1], pattern[-1], *figures, *measures))
    return sorted(found)


def visits(events, idle=None, window=None):
    """From events of a key, seconds and an item: each visit's key, start, end and items."""
    found = []
    for key, own in groupby(sorted(events), lambda event: event[0]):
        last = None
        for _, time, item in own:
            if last is None or (time - last > idle if idle else time // window != last // window):
                found.append([key, time, time, ()])
            found[-1][2:], last = (time, (*found[-1][3], item)), time
    return sorted(map(tuple, found))


def random_sequences(dice, items, has_steps):
    """Short ones with many repeats, some of them equal or empty."""
    shares = [dice.choice([1, 3, 9]) for _ in items]
    sequences = [
        [
            dice.choices(items, shares, k=dice.choice([1, 1, 2, 3]) if has_steps else 1)
            for _ in range(dice.randint(0, 5 if has_steps else 8))
        ]
        for _ in range(dice.randint(1, 15))
    ]
    return sequences + dice.choices(sequences, k=dice.randint(0, 3))
