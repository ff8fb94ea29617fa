"""The library's doors to models."""

import os
import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Unpack, overload

from sparkarm.engine.changes import unchanged
from sparkarm.engine.choice import engine_of, frame_of
from sparkarm.engine.interface import Frame
from sparkarm.engine.places import lies_in
from sparkarm.errors import EmptyResultWarning, OptionError
from sparkarm.failures import explained
from sparkarm.frames import GivenFrame
from sparkarm.mining.itemsets.frequent import mine_itemsets
from sparkarm.mining.prepare.labels import ItemFacts
from sparkarm.mining.profile import Profile, profile_baskets
from sparkarm.mining.sequences.patterns import mine_patterns
from sparkarm.models.loaded import LoadedModel
from sparkarm.models.mined import MinedModel
from sparkarm.models.model import Model
from sparkarm.models.sequences import SequenceModel
from sparkarm.options import MiningOptions, ProfileOptions, SequenceOptions, keywords, takes
from sparkarm.options.kinds import PATH
from sparkarm.read.origin import Origin
from sparkarm.read.tables.table import Table
from sparkarm.read.taxonomy import taxonomy_in
from sparkarm.readers import open_lookup, session_and_path
from sparkarm.store.stored import open_result

if TYPE_CHECKING:
    import pandas as pd
    from pyspark.sql import DataFrame, SparkSession


@overload
def mine(baskets: GivenFrame, **options: Unpack[keywords.Mining]) -> Model[GivenFrame]: ...
@overload
def mine(baskets: Iterable[Any], **options: Unpack[keywords.Mining]) -> "Model[pd.DataFrame]": ...
@takes(MiningOptions)
def mine(baskets: Any, **options: Unpack[keywords.Mining]) -> Model:
    """Find the frequent itemsets and association rules of a frame with one row per basket.

    A Spark frame is mined by Spark. A pandas, Polars or Arrow frame is mined in this process, and
    so are a list and a Series of baskets. The results are frames of that kind, or else of pandas.

    Give `min_support`, `min_count`, `top_k` or several of them. All thresholds are inclusive. The
    itemsets are mined at once, and the rules when `model.rules` is first used.
    """
    checked = MiningOptions.parse(options)
    frame = frame_of(baskets, "mine", column=checked.items_column)
    with explained(checked.taxonomy, checked.work_dir), unchanged(frame):
        _require_apart(frame, checked.work_dir)
        origin = Origin.of(frame.find(checked.items_column or "items", "items_column"))
        names, products = _names(frame, origin), open_taxonomy(frame, checked, origin)
        lookups = names, products.read([]) if products else None
        with unchanged(*lookups):
            taxonomy = taxonomy_in(products, checked, origin) if products else None
            if taxonomy and checked.across:
                taxonomy.find_level(checked.across)  # before any mining
            itemsets = mine_itemsets(frame, checked, ItemFacts(taxonomy, names, origin.keeps_case))
    model = MinedModel(itemsets, checked, origin, sources=[frame, *lookups])
    if model.n_itemsets == 0:
        warnings.warn(str(model.hint), EmptyResultWarning, stacklevel=2)
    return model


@overload
def mine_sequences(
    sequences: GivenFrame, **options: Unpack[keywords.SequenceMining]
) -> SequenceModel[GivenFrame]: ...
@overload
def mine_sequences(
    sequences: Iterable[Any], **options: Unpack[keywords.SequenceMining]
) -> "SequenceModel[pd.DataFrame]": ...
@takes(SequenceOptions)
def mine_sequences(sequences: Any, **options: Unpack[keywords.SequenceMining]) -> SequenceModel:
    """Find the frequent patterns of a frame with one row per sequence, and what follows them.

    The column `sequence` is an array of items, or of steps that are arrays of items. A sequence
    counts once, however often it repeats a pattern. Give `min_support`, `min_count` or both.
    """
    checked = SequenceOptions.parse(options)
    frame = frame_of(sequences, "mine_sequences", column=checked.items_column or "sequence")
    with explained(checked.work_dir), unchanged(frame):
        _require_apart(frame, checked.work_dir)
        column = frame.find(checked.items_column or "sequence", "items_column")
        origin = Origin.of(column)
        facts = ItemFacts(None, _names(frame, origin), origin.keeps_case)
        with unchanged(facts.names):
            patterns = mine_patterns(frame, column, checked, facts)
    model = SequenceModel(patterns, checked, [frame, facts.names])
    if model.n_patterns == 0:
        warnings.warn(str(model.hint), EmptyResultWarning, stacklevel=2)
    return model


@takes(ProfileOptions)
def profile(baskets: Any, **options: Unpack[keywords.Profiling]) -> Profile:
    """Describe the baskets, and count their itemsets at falling supports, to help choose one."""
    checked = ProfileOptions.parse(options)
    frame = frame_of(baskets, "profile", column=checked.items_column)
    with explained(), unchanged(frame):
        origin = Origin.of(frame.find(checked.items_column or "items", "items_column"))
        with unchanged(names := _names(frame, origin)):
            return profile_baskets(frame, names, checked)


@overload
def load(path: str | os.PathLike[str], /) -> "Model[pd.DataFrame]": ...
@overload
def load(spark: "SparkSession", path: str | os.PathLike[str]) -> "Model[DataFrame]": ...
def load(spark: Any = None, path: Any = None) -> Model:
    """Open what `model.save` or `sparkarm mine --output` wrote, with either engine.

    `load(path)` gives pandas frames, and `load(spark, path)` Spark frames, also from tables.
    """
    spark, path = session_and_path(spark, path)
    if not PATH.accepts(path):
        raise OptionError(f"load() takes a path or a name, not a {type(path).__name__}.")
    with explained(path):
        return LoadedModel(open_result(engine_of(spark), PATH.convert(path)))


def open_taxonomy(baskets: Frame, options: MiningOptions, origin: Origin) -> Table | None:
    if options.taxonomy is None:
        return None
    columns = [*(options.levels or ()), options.taxonomy_key]
    return open_lookup(baskets.engine, options.taxonomy, "taxonomy", columns, origin.encoding)


def _require_apart(baskets: Frame, work_dir: str | None) -> None:
    if work_dir and lies_in([work_dir], baskets.inputs().locations):
        raise OptionError("`work_dir` lies inside the input. Choose another.")


def _names(baskets: Frame, origin: Origin) -> Frame | None:
    """Baskets that were cached or stored outlive the file of their labels."""
    names = origin.names(baskets.engine)
    changed_file = names.watch_files() if names and not baskets.watch_files() else None
    if changed_file and (file := changed_file()):
        message = f"{file} has changed since the baskets were made, so they have no labels."
        warnings.warn(message, stacklevel=3)
        return None
    return names
