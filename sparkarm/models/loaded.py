"""What `load` returns."""

from functools import cached_property

import numpy as np

from sparkarm.engine.caches import Caches
from sparkarm.engine.interface import Frame
from sparkarm.errors import InputError, OptionError
from sparkarm.mining.itemsets.restoring import restore_itemsets, vocabulary_in
from sparkarm.mining.prepare.matching import find_rows
from sparkarm.mining.prepare.segments import key_names
from sparkarm.mining.prepare.taxonomy import Taxonomy
from sparkarm.mining.prepare.vocabulary import Vocabulary
from sparkarm.models.mined import MinedModel
from sparkarm.models.model import Model
from sparkarm.options import TARGETS, MiningOptions
from sparkarm.read.origin import Origin
from sparkarm.sql import Name
from sparkarm.store.manifest import Counts, Manifest
from sparkarm.store.stored import Stored


class LoadedModel(Model):
    """`itemsets` and `rules` are the stored tables."""

    def __init__(self, stored: Stored) -> None:
        self._stored, manifest = stored, stored.manifest
        if not isinstance(manifest.counts, Counts):
            found = " and ".join(manifest.tables)
            raise InputError(
                f"This result holds {found}, and no itemsets. Read its tables with Spark or pandas."
            )
        self._counts = manifest.counts
        origin = Origin(manifest.edges, folds_case=bool(manifest.options.get("fold_case")))
        # A command's `items_column` is that of its input file, which the reader calls `items`.
        given = {**manifest.options, **({"items_column": None} if manifest.source else {})}
        super().__init__(MiningOptions.pick(given), origin, Caches())

    @property
    def itemset_frame(self) -> Frame:
        return self._stored.tables["itemsets"]

    @property
    def rule_frame(self) -> Frame:
        return self._stored.tables["rules"]

    @cached_property
    def segment_frame(self) -> Frame:
        segments = self._vocabulary.segments
        counted = self.itemset_frame.group(
            [*map(Name, segments.by)], "count(*)", "coalesce(min(freq), 0)"
        )
        table = counted.renamed(*key_names(segments.by), "n", "least").collect()
        n_itemsets, least = np.zeros((2, segments.number), np.int64)
        places = find_rows(table, segments.keys)
        n_itemsets[places], least[places] = table["n"].to_numpy(), table["least"].to_numpy()
        if top_k := self.options.top_k:  # with fewer itemsets, the search came down to the floor
            min_counts = np.where(n_itemsets >= top_k, least, segments.min_counts)
            segments = segments._replace(min_counts=min_counts)
        return segments.frame(self.itemset_frame.engine, n_itemsets)

    @property
    def n_baskets(self) -> int:
        return self._counts.n_baskets

    @property
    def min_count(self) -> int:
        return self._counts.min_count

    @property
    def n_itemsets(self) -> int:
        return self._counts.n_itemsets

    @property
    def n_rules(self) -> int:
        return self._counts.n_rules

    @property
    def n_tests(self) -> dict[int, int] | None:
        n_tests = self._stored.manifest.n_tests
        return None if n_tests is None else {int(length): n for length, n in n_tests.items()}

    @cached_property
    def top_items(self) -> list[tuple[str, int]]:
        if (listed := self._stored.manifest.top_items) is not None:
            return [(name, freq) for name, freq in listed]
        # Only an itemset of one item tells that item's own count.
        singles = self.itemset_frame.where("size(items) = 1")
        return vocabulary_in(singles, self.n_baskets, self.options).commonest()

    @property
    def hint(self) -> str | None:
        return None if self.n_rules else "This result was saved without a rule."

    def unpersist(self) -> None:
        super().unpersist()
        if "_restored" in vars(self):
            self._restored.unpersist()

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return vocabulary_in(self.itemset_frame, self.n_baskets, self.options)

    @cached_property
    def _kept_taxonomy(self) -> Taxonomy | None:
        frame = self._stored.tables.get("taxonomy")
        return None if frame is None else Taxonomy.of_table(frame.collect())

    def _with_options(self, options: MiningOptions) -> Model:
        given = options.given()
        causes = [f"`{name}`" for name in ("top_k", "simpson", *TARGETS) if name in given]
        causes += [f"`kind` {options.kind}"] * (options.kind in ("closed", "maximal"))
        if causes:
            raise OptionError(
                f"With {causes[0]}, rules need counts that a saved result does not have. Filter "
                "`model.rules`, or mine again."
            )
        return self._restored._with_options(options) if self.n_itemsets else self

    @cached_property
    def _restored(self) -> Model:
        itemsets = restore_itemsets(
            self.itemset_frame, self._vocabulary, self.options, self._taxonomy
        )
        return MinedModel(itemsets, self.options, self._origin, sources=self.sources)

    def _manifest(self) -> Manifest:
        return self._stored.manifest
