"""Columns that are filled on a basket's first row only, as merged cells and many exports have it.

Taken as they are, the other rows would lose their key, or fail a condition. Ordinary gaps look
different: a guest has no customer number on any row, and a customer has it on all of them.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sparkarm.engine.arrays import Mask, as_mask
from sparkarm.errors import InputError
from sparkarm.read.values.strings import tidy, without_nan

_Columns = Mapping[int, pa.Array]

_CHANCE = 0.05  # that rare values stand on first rows only by accident
_TELLING_BASKETS = 3


class Gaps(NamedTuple):
    """Positions of columns. Those of `names` that are not `filled` are checked."""

    key: list[int]
    item: list[int]
    filled: list[int]
    names: dict[int, str]

    @property
    def inputs(self) -> list[int]:
        return sorted({*self.key, *self.item, *self.filled, *self.names})

    def settler(self, source: str) -> Callable[[_Columns], _Columns]:
        """A function for each next stretch of one file's rows."""
        last: _Columns = {}

        def settle(columns: _Columns) -> _Columns:
            nonlocal last
            for at in self.names.keys() - self.key:
                self._require_adjacent(columns, at, source)
            if self.filled:
                own: _Columns = {at: _with_nulls(columns[at]) for at in {*self.key, *self.filled}}
                own = self._fill({at: _after(last.get(at), cells) for at, cells in own.items()})
                columns = {**columns, **{at: own[at][len(last.get(at, ())) :] for at in own}}
                last = {at: cells[-1:] for at, cells in own.items()}
            self._check(columns, source)
            return columns

        return settle

    def _check(self, columns: _Columns, source: str) -> None:
        for at in self.names.keys() - self.filled:
            is_filled = as_mask(_with_nulls(columns[at]).is_valid())
            if is_filled.all() or not is_filled.any():
                continue
            if at in self.key:
                is_telling = self._heads_its_rows(columns, is_filled)
            else:
                is_telling = _is_on_first_rows(is_filled, self._starts(columns))
            if is_telling:
                raise InputError(
                    f'In {source}, the column "{self.names[at]}" seems to be filled on the first '
                    "row of each basket only, so the other rows would be lost. If its values hold "
                    f'for the rows below, give `fill_down` "{self.names[at]}". If the empty cells '
                    "mean nothing more, give `fill_down` none."
                )

    def _require_adjacent(self, columns: _Columns, at: int, source: str) -> None:
        """Such an export may have been sorted, so that filling down would not mend it."""
        is_filled = as_mask(_with_nulls(columns[at]).is_valid())
        if is_filled.all():
            return
        starts = self._starts(columns)
        if (is_filled[1:] & is_filled[:-1] & ~starts[1:]).any():
            return
        keys = (_with_nulls(columns[key]).cast(pa.string()) for key in self.key)
        baskets = pc.binary_join_element_wise(*keys, "\n").dictionary_encode().indices
        has_key, baskets = as_mask(baskets.is_valid()), baskets.fill_null(0).to_numpy()
        n_filled = np.bincount(baskets, is_filled & has_key, minlength=1)
        is_reached = is_filled[np.maximum.accumulate(np.arange(len(starts)) * (starts | is_filled))]
        is_missed = has_key & ~is_reached & (n_filled[baskets] == 1)
        if n_filled.max() == 1 and n_filled.mean() > 0.9 and len(set(baskets[is_missed])) > 1:
            raise InputError(
                f'In {source}, the column "{self.names[at]}" seems to be filled on one row of each '
                "basket only, so the other rows would be lost. If it holds for them too, sort the "
                f'rows so that they follow that one, and give `fill_down` "{self.names[at]}". If '
                "not, give `fill_down` none."
            )

    def _fill(self, columns: _Columns) -> _Columns:
        """The key first, since no other value goes on into the next basket."""
        keys = {at: pc.fill_null_forward(columns[at]) for at in self.filled if at in self.key}
        columns = {**columns, **keys}
        for at in set(self.filled) - set(self.key):
            is_source = as_mask(columns[at].is_valid())
            is_source = is_source | self._starts(columns) if self.key else is_source
            sources = np.maximum.accumulate(np.arange(len(is_source)) * is_source)
            columns[at] = columns[at].take(sources)
        return columns

    def _starts(self, columns: _Columns) -> Mask:
        """Which rows do not have the key of the row above."""
        keys = [_with_nulls(columns[at]) for at in self.key]
        starts = np.ones(len(keys[0]), bool)
        starts[1:] = ~np.all([as_mask(pc.equal(key[1:], key[:-1])) for key in keys], axis=0)
        return starts

    def _heads_its_rows(self, columns: _Columns, is_filled: Mask) -> bool:
        """Whether a column of the key has many gaps, and no key stands twice."""
        is_gap = ~is_filled & (np.cumsum(is_filled) > 0)
        for at in self.item:
            is_gap &= as_mask(_with_nulls(columns[at]).is_valid())
        keys = pa.table({str(at): _with_nulls(columns[at]) for at in self.key})

        def is_telling(rows: slice) -> bool:
            heads = keys[rows].drop_null()
            if 10 * is_gap[rows].sum() < len(is_gap[rows]):
                return False
            return 0 < 0.999 * len(heads) < len(heads.group_by(heads.column_names).aggregate([]))

        gaps = np.flatnonzero(is_gap)
        n_baskets = int(np.count_nonzero(is_filled[gaps - 1]))
        return bool(n_baskets) and (
            is_telling(slice(None))
            or (n_baskets >= _TELLING_BASKETS and is_telling(_around(gaps, before=2)))
        )


def _is_on_first_rows(is_filled: Mask, starts: Mask) -> bool:
    firsts = np.flatnonzero(starts)
    sizes = np.diff(firsts, append=len(starts))
    n_below = np.add.reduceat(is_filled & ~starts, firsts, dtype=np.int64)
    is_long = sizes > 1
    agrees = is_filled[firsts] & is_long & (n_below == 0)
    if not agrees.any():
        return False
    if n_below.any():  # rows of this kind may follow those of another export
        between = _around(np.flatnonzero(agrees))
        return agrees.sum() >= _TELLING_BASKETS and not n_below[between].any()
    is_usual = 2 * is_filled[firsts].sum() > len(firsts)
    return bool(is_usual or np.log(sizes[agrees]).sum() >= -np.log(_CHANCE))


def _around(places: NDArray[np.intp], before: int = 0) -> slice:
    return slice(max(0, places[0] - before), places[-1] + 1)


def _with_nulls(cells: pa.Array) -> pa.Array:
    return tidy(cells) if cells.type == pa.string() else without_nan(cells)


def _after(last: pa.Array | None, cells: pa.Array) -> pa.Array:
    return cells if last is None else pa.concat_arrays([last, cells])
