"""The kernel for sequences, without Spark."""

from unittest.mock import patch

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sparkarm.kernels.core.ragged import Ragged
from sparkarm.kernels.sequences import prefixspan
from sparkarm.kernels.sequences.prefixspan import (
    ANY_GAP,
    NOBODY,
    SHARED,
    PatternLimits,
    PatternShare,
)
from sparkarm.kernels.sequences.steps import Steps, from_first, recoded
from sparkarm.kernels.transactions.shards import Shard
from tests import sequence_oracle
from tests.kernels import examples

N_ITEMS = 5


def shard_of(sequences, weights):
    steps = [list(dict.fromkeys(step)) for sequence in sequences for step in sequence]
    items = Ragged.of_lengths(np.array(list(map(len, steps)), int))
    items.values[:] = [item for step in steps for item in step]
    offsets = np.cumsum([0, *map(len, sequences)])
    return Shard(Steps(offsets, items).tokens(), np.array(weights))


def listed(blocks):
    for tokens, freq, prefix_freq in blocks:
        offsets, items = Steps.of(tokens)
        steps = [tuple(step.tolist()) for step in np.split(items.values, items.offsets[1:-1])]
        for at in range(len(freq)):
            yield tuple(steps[offsets[at] : offsets[at + 1]]), freq[at], prefix_freq[at]


@examples(400)
@given(dice=st.randoms(use_true_random=True))
def test_the_groups_together_find_each_pattern_of_brute_force_once(dice):
    sequences = sequence_oracle.random_sequences(dice, range(N_ITEMS), dice.random() < 0.4)
    weights = [dice.choice([1, 1, 3]) for _ in sequences]
    min_count, max_length = dice.choice([1, 2, 4, 7]), dice.choice([1, 2, 3, 20, 20])
    max_gap, n_groups = dice.choice([None, None, 1, 2, 3]), dice.choice([1, 2, 3])
    expected = sequence_oracle.patterns(sequences, min_count, max_length, max_gap, weights)

    new_code = np.array([at if ((at,),) in expected else -1 for at in range(N_ITEMS)], np.int32)
    shard = shard_of(sequences, weights)
    shard = shard._replace(rows=recoded(shard.rows, new_code, max_gap and N_ITEMS))
    owner = np.array([*dice.choices([SHARED, *range(n_groups)], k=N_ITEMS), NOBODY], np.int32)
    limits, found = PatternLimits(min_count, max_length, max_gap or ANY_GAP), []
    small = {"LONG_SEQUENCE": dice.choice([1, 4, 2048]), "BLOCK_PATTERNS": dice.choice([3, 999])}
    with patch.multiple(prefixspan, **small):
        for group in range(n_groups):
            cut = from_first(shard, np.isin(owner, [group, SHARED])).merged()
            share = PatternShare(owner, group, n_groups)
            found += listed(prefixspan.grow_patterns(dice.choice([shard, cut]), share, limits))

    assert sorted(found) == sorted(
        (pattern, freq, expected.get(pattern[:-1], 0)) for pattern, freq in expected.items()
    )


@given(dice=st.randoms(use_true_random=True))
def test_the_blocks_do_not_depend_on_the_order_of_the_sequences(dice):
    sequences = sequence_oracle.random_sequences(dice, range(N_ITEMS), has_steps=False)
    share = PatternShare(np.zeros(N_ITEMS, np.int32), 0, 1)

    def in_order(rows):
        shard = shard_of(rows, [1] * len(rows))
        return list(listed(prefixspan.grow_patterns(shard, share, PatternLimits(2, 9, ANY_GAP))))

    assert in_order(sequences) == in_order(sequences[::-1])
