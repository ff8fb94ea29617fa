"""The file that marks a folder as a complete result, and says how it was made."""

import json
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, NamedTuple

from pyspark.sql import SparkSession

from sparkarm import __version__
from sparkarm.errors import InputError
from sparkarm.io.catalog import Tables
from sparkarm.io.source import is_table, without_password
from sparkarm.io.storage import Location
from sparkarm.options.kinds import Edges

MANIFEST = "manifest.json"
FORMAT = "sparkarm"
FORMAT_VERSION = 1


class Counts(NamedTuple):
    n_baskets: int
    min_count: int
    n_itemsets: int
    n_rules: int

    @property
    def sizes(self) -> dict[str, int]:
        return {"rules": self.n_rules, "itemsets": self.n_itemsets}


class SequenceCounts(NamedTuple):
    n_sequences: int
    min_count: int
    n_patterns: int
    n_rules: int

    @property
    def sizes(self) -> dict[str, int]:
        return {"rules": self.n_rules, "patterns": self.n_patterns}


class Manifest(NamedTuple):
    source: str
    options: Mapping[str, Any]
    counts: Counts | SequenceCounts
    output_format: str = "parquet"
    rows: Mapping[str, Any] | None = None
    edges: Edges | None = None
    n_tests: Mapping[int, int] | None = None

    @property
    def found(self) -> str:
        """The name of the table beside the rules."""
        return "patterns" if isinstance(self.counts, SequenceCounts) else "itemsets"

    def to_json(self) -> bytes:
        document = {
            "format": FORMAT,
            "format_version": FORMAT_VERSION,
            "sparkarm_version": __version__,
            "created_at": datetime.now(UTC).isoformat(timespec="seconds"),
            **{name: value for name, value in self._asdict().items() if name != "counts"},
            **self.counts._asdict(),
        }
        return json.dumps(document, indent=2, default=str).encode() + b"\n"


def read_manifest(data: bytes) -> Manifest | None:
    """None if the file is not a manifest in a format that is known here."""
    with suppress(ValueError, KeyError, TypeError):
        document = json.loads(data)
        if document["format"] == FORMAT and document["format_version"] <= FORMAT_VERSION:
            kind = SequenceCounts if "n_patterns" in document else Counts
            counts = kind._make(int(document[name]) for name in kind._fields)
            others = {name: document[name] for name in Manifest._fields if name in document}
            return Manifest(counts=counts, **others)
    return None


def read_edges(spark: SparkSession, output: str) -> Edges:
    kind = Tables if is_table(spark, f"{output}_manifest") else Location
    place = kind.of(spark, output.removesuffix(f"/{MANIFEST}")) / MANIFEST
    manifest = read_manifest(place.read_bytes()) if place.exists() else None
    if manifest is None or manifest.edges is None:
        raise InputError(
            "`edges_from` takes the output of a run in the attributes layout, and "
            f"{without_password(output)} is none."
        )
    return manifest.edges
