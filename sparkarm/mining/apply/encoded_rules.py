"""Rules that come back as a DataFrame, on their way to tasks as ranks."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkarm.engine import tasks
from sparkarm.engine.hashing import mixed
from sparkarm.engine.interface import Batches, Frame
from sparkarm.engine.serialize import deserialized, serialized
from sparkarm.engine.types import LONG, array_of
from sparkarm.errors import InputError
from sparkarm.kernels.core.ragged import Longs, Ragged
from sparkarm.kernels.rules.generation import Rules
from sparkarm.mining.prepare.segments import key_names
from sparkarm.mining.prepare.vocabulary import Vocabulary
from sparkarm.mining.rules.rule_rows import SIDES
from sparkarm.sql import Name

_COLLECTED_BY_NAME = 50_000


class GivenRules(NamedTuple):
    """Rows of a model's rules, with the vocabulary of that model."""

    frame: Frame
    number: int
    vocabulary: Vocabulary
    measures: list[str]
    num_groups: int | None


class RankedRules(NamedTuple):
    antecedent: Ragged
    consequent: Ragged

    def take(self, rows: Longs) -> "RankedRules":
        return RankedRules(self.antecedent.take(rows), self.consequent.take(rows))

    @property
    def itemsets(self) -> Ragged:
        both = self.antecedent.followed_by(self.consequent)
        return Ragged.of_pairs(both.row_of_value, both.values, both.n_rows)

    def as_rules(self, vocabulary: Vocabulary, *counts: Longs) -> Rules:
        left, right = (side.recoded(vocabulary.code_of_rank) for side in self)
        return Rules(left, right, *counts)


def count_given(rules: Frame, vocabulary: Vocabulary) -> int:
    """The number of a user's rules, which are checked on the way."""
    counts = select_sides(rules, vocabulary).run(_count_sides, {"n": LONG}, vocabulary)
    return sum(n for (n,) in counts.rows())


def select_sides(rules: Frame, vocabulary: Vocabulary, **others: str) -> Frame:
    by, columns = vocabulary.segments.by, []
    for name, kind in (by | dict.fromkeys(SIDES, array_of(vocabulary.item_type))).items():
        found = rules.find(name, "rules", "The DataFrame of `rules`")
        if found.type != kind:
            raise InputError(f'The column "{found.name}" of `rules` is not that of this model.')
        columns.append(Name(found.name))
    return rules.select(*columns, *others.values()).renamed(*key_names(by), *SIDES, *others)


def collect_rules(rules: GivenRules) -> RankedRules:
    sides = select_sides(rules.frame, rules.vocabulary)
    if rules.number <= _COLLECTED_BY_NAME:
        parts = list(_sides_in(iter(sides.collect().to_batches()), rules.vocabulary))
    else:  # ranks take less room than names
        payloads = sides.run(_pack_sides, tasks.PAYLOAD, rules.vocabulary).collect()
        parts = list(deserialized(payloads["payload"]))
    nothing = RankedRules(Ragged.buffer(0, 0), Ragged.buffer(0, 0))
    return RankedRules(*map(Ragged.joined, zip(nothing, *parts, strict=True)))


def _pack_sides(batches: Batches, vocabulary: Vocabulary) -> Batches:
    for sides in _sides_in(batches, vocabulary):
        yield pa.RecordBatch.from_pydict({"payload": serialized(sides)})


def deal_rules(
    batches: Batches, vocabulary: Vocabulary, n_groups: int
) -> Iterator[tuple[int, RankedRules]]:
    for sides in _sides_in(batches, vocabulary):
        left, right = (side.sum_by_row(side.values) for side in sides)
        groups = mixed(left << 32 ^ right) % np.uint64(n_groups)
        for group, rows in tasks.rows_by_group(groups.astype(np.int32)):
            yield group, sides.take(rows)


def _count_sides(batches: Batches, vocabulary: Vocabulary) -> Batches:
    n_rules = sum(sides.consequent.n_rows for sides in _sides_in(batches, vocabulary))
    yield pa.RecordBatch.from_pydict({"n": [n_rules]})


def _sides_in(batches: Batches, vocabulary: Vocabulary) -> Iterator[RankedRules]:
    for rules in tasks.large_tables(batches):
        yield RankedRules(*(ranked(rules, side, vocabulary) for side in SIDES))


def ranked(rules: pa.Table, side: str, vocabulary: Vocabulary) -> Ragged:
    """The ranks of the items in one column, ascending."""
    cells = rules[side].combine_chunks()
    lengths = pc.list_value_length(cells).fill_null(0).to_numpy()
    owners = np.arange(len(rules)).repeat(lengths)
    keys = {name: rules[name].take(owners) for name in vocabulary.segments.keys.column_names}
    ranks = vocabulary.ranks_of(pa.table(keys | {"item": cells.flatten()}))
    if not lengths.all() or ranks.min(initial=0) < 0:
        raise InputError(
            f"In `rules`, a rule's {side} is empty, or has an item that the model lacks."
        )
    return Ragged.of_pairs(owners, ranks, len(rules))
