"""What stands between the items of a basket: a guess from the first rows, checked on all others."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkarm.engine.arrays import as_mask
from sparkarm.errors import InputError, preview, shown
from sparkarm.read.values.cells import SEPARATORS, SPACES
from sparkarm.read.values.strings import PADDING, may_hold, members_of

DOUBLE_COLON = "::"  # as in MovieLens

_TELLING_ROWS = 3


def find_separator(texts: Sequence[str], source: str, option: str, prefers_spaces: bool) -> str:
    """Doubt is an error."""
    bare = [line.strip(PADDING) for line in re.sub(r'"[^"]*"', "0", "\n".join(texts)).split("\n")]
    n_spaced = sum(" " in text for text in bare)
    if n_spaced and all(re.fullmatch(r"[\d\s]*", text) for text in texts):
        return SPACES
    n_texts = Counter({mark: sum(mark in text for text in bare) for mark in SEPARATORS})
    (best, n_best), (second, n_second) = n_texts.most_common(2)
    if n_best == 0 and 2 * sum(bool(re.match(r"[^\s:]+::", text)) for text in bare) > len(bare):
        second = DOUBLE_COLON
    elif n_best == 0 and (prefers_spaces or not n_spaced):
        return SPACES if prefers_spaces else ","
    elif n_best == 0 or (prefers_spaces and n_spaced > 2 * n_best):
        second = SPACES
    elif 10 * n_second < n_best:
        return best
    raise InputError(
        f"The items of {source} could be separated by {best!r} or by {second!r}. "
        f"Say which with `{option}`. {preview(texts)}"
    )


class Guess(NamedTuple):
    """A basket with another separator would pass for one long item."""

    separator: str
    option: str
    marks: str  # that may be the separator instead
    items: pa.Array  # of the first rows

    @staticmethod
    def of(separator: str, option: str, first: pa.ListArray, but: str = "") -> "Guess":
        marks = "".join(mark for mark in SEPARATORS + SPACES if mark not in separator + but)
        guess = Guess(separator, option, marks, pa.array([], pa.string()))
        items = guess._sure_items(first)
        # Where items have spaces, a lone cell with one is no reason for doubt.
        has_spaces = _have(items, SPACES).any()
        return guess._replace(items=items, marks=marks.replace(SPACES, "") if has_spaces else marks)

    def verify(self, baskets: pa.ListArray, source: str, is_start: bool = False) -> None:
        if not may_hold(baskets.values, self.marks):
            return
        if self.separator == SPACES:  # which is only guessed where no other mark stands
            for mark in self.marks:
                cells = baskets.flatten()
                is_bare = pc.match_substring_regex(cells, rf"^\S*{re.escape(mark)}\S*$")
                if len(found := pc.filter(cells, is_bare)):
                    raise self._doubt(source, found[0].as_py(), mark)
        else:
            sizes = np.diff(baskets.offsets.to_numpy())
            alone = _distinct(pc.filter(baskets, sizes == 1).flatten())
            lacks_separator = is_start and not (sizes > 1).any()
            for mark in self.marks:
                if suspect := self._suspect(baskets, alone, mark, lacks_separator):
                    raise self._doubt(source, suspect, mark)

    def _suspect(
        self, baskets: pa.ListArray, alone: pa.Array, mark: str, lacks_separator: bool
    ) -> str | None:
        """One of the cells that stand `alone`, if it seems to be several items."""
        suspects = pc.filter(alone, _have(alone, mark) & ~as_mask(pc.is_in(alone, self.items)))
        if not len(suspects):
            return None
        items = pa.concat_arrays([self.items, self._sure_items(baskets)])
        suspects = pc.filter(suspects, pc.invert(pc.is_in(suspects, items)))
        pieces, owners = members_of(pc.split_pattern(suspects, mark))
        is_item = as_mask(pc.is_in(pc.utf8_trim(pieces, PADDING + '"'), items))
        n_pieces, n_items = (
            np.bincount(o, minlength=len(suspects)) for o in (owners, owners[is_item])
        )
        is_guilty = n_items == n_pieces
        if mark == SPACES:  # "chocolate milk" may well stand beside chocolate and milk
            are_numbers = as_mask(pc.match_substring_regex(suspects, r"^[\d ]+$"))
            is_guilty = are_numbers | (is_guilty & (is_guilty.sum() > 1 or lacks_separator))
        elif not _have(items, mark).any():
            is_guilty |= (n_items > 0) | lacks_separator | (len(suspects) >= _TELLING_ROWS)
        elif lacks_separator:
            is_guilty |= n_items > 0
        return suspects[is_guilty.argmax()].as_py() if is_guilty.any() else None

    def _sure_items(self, baskets: pa.ListArray) -> pa.Array:
        """Those that stand beside others, or that no mark could part."""
        cells, owners = members_of(baskets)
        is_alone = np.diff(baskets.offsets.to_numpy())[owners] == 1
        alone = _distinct(pc.filter(cells, is_alone))
        is_plain = ~np.any([_have(alone, mark) for mark in self.marks], axis=0)
        return pa.concat_arrays(
            [_distinct(pc.filter(cells, ~is_alone)), pc.filter(alone, is_plain)]
        )

    def _doubt(self, source: str, text: str, mark: str) -> InputError:
        return InputError(
            f"By the first rows, {self.separator!r} stands between items, but {source} "
            f"has {shown(text)}. If {mark!r} separates items there, save all rows with one "
            f"separator. If not, say so with `{self.option}` {self.separator!r}."
        )


def _distinct(cells: pa.Array) -> pa.Array:
    return pc.utf8_trim(cells.unique().drop_null(), PADDING)


def _have(cells: pa.Array, mark: str) -> np.ndarray:
    return as_mask(pc.match_substring(cells, mark))
