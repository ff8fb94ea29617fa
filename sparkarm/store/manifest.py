"""The file that marks a folder as a complete result, and says how it was made."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, NamedTuple

from sparkarm import __version__, stages
from sparkarm.options import MiningOptions, OutputOptions, SequenceOptions
from sparkarm.options.addresses import without_password
from sparkarm.options.kinds import Edges

MANIFEST = "manifest.json"
FORMAT = "sparkarm"
FORMAT_VERSION = 1

_PLACES = ("labels", "edges_from", "taxonomy", "model")  # options that may name one


class Counts(NamedTuple):
    n_baskets: int
    min_count: int
    n_itemsets: int
    n_rules: int

    @property
    def sizes(self) -> dict[str, int]:
        """The rows of each table."""
        return {"rules": self.n_rules, "itemsets": self.n_itemsets}


class SequenceCounts(NamedTuple):
    n_sequences: int
    min_count: int
    n_patterns: int
    n_rules: int

    @property
    def sizes(self) -> dict[str, int]:
        return {"rules": self.n_rules, "patterns": self.n_patterns}


class RecommendationCounts(NamedTuple):
    n_baskets: int
    n_recommendations: int

    @property
    def sizes(self) -> dict[str, int]:
        """In CSV. The other formats have a row for each basket."""
        return {"recommendations": self.n_recommendations}


_KINDS = Counts, SequenceCounts, RecommendationCounts


class Manifest(NamedTuple):
    source: str | None
    options: Mapping[str, Any]
    counts: Counts | SequenceCounts | RecommendationCounts
    output_format: str = "parquet"
    rows: Mapping[str, Any] | None = None
    edges: Edges | None = None
    n_tests: Mapping[int, int] | None = None
    top_items: Sequence[tuple[str, int]] | None = None
    has_taxonomy: bool = False
    partitions: Sequence[str] | None = None

    @staticmethod
    def of(options: MiningOptions | SequenceOptions, counts: Counts | SequenceCounts) -> "Manifest":
        in_force = options.given() | {"min_confidence": options.confidence_floor}
        in_force.pop("work_dir", None)  # which a loaded model must not write to
        return Manifest(None, in_force, counts)

    @property
    def tables(self) -> list[str]:
        return [*self.counts.sizes, *["taxonomy"] * self.has_taxonomy]

    def written_with(self, options: OutputOptions) -> "Manifest":
        has_taxonomy = self.has_taxonomy and options.keeps_types
        output_format = options.output_format or "parquet"
        return self._replace(output_format=output_format, has_taxonomy=has_taxonomy)

    def to_json(self) -> bytes:
        places = {
            name: without_password(place) if isinstance(place, str) else "a DataFrame"
            for name, place in self.options.items()
            if name in _PLACES
        }
        document = {
            "format": FORMAT,
            "format_version": FORMAT_VERSION,
            "sparkarm_version": __version__,
            "created_at": datetime.now(UTC).isoformat(timespec="seconds"),
            "seconds": stages.seconds(),
            **self.counts._asdict(),
            **{name: value for name, value in self._asdict().items() if name != "counts"},
            "options": {**self.options, **places},
        }
        return json.dumps(document, indent=2, default=str).encode() + b"\n"


def read_manifest(data: bytes) -> Manifest | None:
    """None if the file is not a manifest in a format that is known here."""
    with suppress(ValueError, KeyError, TypeError):
        document = json.loads(data)
        if document["format"] == FORMAT and document["format_version"] <= FORMAT_VERSION:
            [kind] = (kind for kind in _KINDS if document.keys() >= set(kind._fields))
            counts = kind._make(int(document[name]) for name in kind._fields)
            others = {name: document[name] for name in Manifest._fields if name in document}
            others["source"] = document["source"] and without_password(document["source"])
            return Manifest(counts=counts, **others)
    return None
