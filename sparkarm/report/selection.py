"""The bounded part of a model's rules that is drawn, picked or added up by the engine."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sparkarm.engine.choice import frame_of
from sparkarm.engine.interface import Frame
from sparkarm.engine.types import BINARY, array_of
from sparkarm.kernels.core.ragged import Floats, Longs
from sparkarm.mining.prepare.segments import key_names
from sparkarm.mining.rules.rule_rows import COUNTS, SIDES, require_measures, segment_columns
from sparkarm.models.model import Model
from sparkarm.options import FURTHER_MEASURES, MEASURES
from sparkarm.sql import literal
from sparkarm.store.export import ordering

NAME_LENGTH = 200

_STEPS_IN_A_DECADE = 2000
_MOST_BARS = 40


class Rules(NamedTuple):
    """What comes of these is a pandas frame with the sides as tuples of names, and a `segment`."""

    frame: Frame
    number: int

    @staticmethod
    def of(model: Model, rules: Any, function: str, *measures: str) -> "Rules":
        """`rules` are those that the user gave to `function`, or None for all."""
        frame = model.rule_frame if rules is None else frame_of(rules, function)
        require_measures(frame, *measures)
        return Rules(frame, model.n_rules if rules is None else frame.count())

    def strongest(self, measure: str, n: int) -> pd.DataFrame:
        return self._collected(_numbered(self.frame.first(n, *ordering(self.frame, measure))))

    def sample(self, n: int) -> pd.DataFrame:
        """All, or `n` of them. They are picked by a hash, and so are the same each time."""
        rules = _numbered(self.frame)
        identity = [*segment_columns(rules), *SIDES]
        lot = f"hash({', '.join(identity)})"
        return self._collected(rules.first(min(n, self.number), lot, *identity))

    def count_by_lift(self) -> tuple[Floats, Longs]:
        """The edges of bars that are equally wide on a logarithmic axis, and their rules."""
        step = f"floor(log10(lift) * {_STEPS_IN_A_DECADE}) AS step"
        counted = self.frame.where("lift > 0").group([step], "count(*) AS count").collect()
        if not len(counted):
            return np.ones(1), np.zeros(0, np.int64)
        steps = counted["step"].to_numpy()
        width = -(-(steps.max() - steps.min() + 1) // _MOST_BARS)
        first = steps.min() // width  # so that a lift of 1 is an edge
        counts = np.bincount(steps // width - first, counted["count"].to_numpy()).astype(np.int64)
        return 10 ** ((first + np.arange(len(counts) + 1)) * width / _STEPS_IN_A_DECADE), counts

    def _collected(self, rules: Frame) -> pd.DataFrame:
        kinds, by, sides = rules.types, segment_columns(self.frame), []
        for side in SIDES:
            shown = f"{side}_labels" if f"{side}_labels" in kinds else side
            is_binary = kinds[shown] == array_of(BINARY)
            items = f"transform({shown}, item -> {'hex' if is_binary else 'string'}(item))"
            cut = f"if(length(item) > {NAME_LENGTH}, left(item, {NAME_LENGTH}) || '…', item)"
            sides.append(f"transform({items}, item -> {cut}) AS {side}")
        keys = (
            f"concat({literal(f'{name}=')}, coalesce(string({key}), 'null'))"
            for name, key in zip(by, key_names(by), strict=True)
        )
        joined = f"concat_ws(', ', {', '.join(keys)})" if by else "''"
        segment = f"left({joined}, {NAME_LENGTH}) AS segment"
        figures = [name for name in (*COUNTS, *MEASURES, *FURTHER_MEASURES) if name in kinds]
        table = rules.select(*sides, segment, *figures).collect().to_pandas()
        return table.assign(**{side: table[side].map(tuple) for side in SIDES})


def _numbered(rules: Frame) -> Frame:
    """With names for the columns of segments that can stand in SQL."""
    by = segment_columns(rules)
    return rules.renamed(*key_names(by), *rules.columns[len(by) :])
