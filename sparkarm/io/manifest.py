"""The file that marks a folder as a complete result, and says how it was made."""

import json
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any, NamedTuple

from sparkarm import __version__

FORMAT = "sparkarm"
FORMAT_VERSION = 1


class Counts(NamedTuple):
    n_baskets: int
    min_count: int
    n_itemsets: int
    n_rules: int


class Manifest(NamedTuple):
    source: str
    options: Mapping[str, Any]
    counts: Counts

    def to_json(self) -> bytes:
        document = {
            "format": FORMAT,
            "format_version": FORMAT_VERSION,
            "sparkarm_version": __version__,
            "created_at": datetime.now(UTC).isoformat(timespec="seconds"),
            "source": self.source,
            "options": dict(self.options),
            **self.counts._asdict(),
        }
        return json.dumps(document, indent=2).encode() + b"\n"


def read_counts(data: bytes) -> Counts | None:
    """The counts in a manifest, or None if the file is not one in a format that is known here."""
    try:
        document = json.loads(data)
        if document["format"] == FORMAT and document["format_version"] <= FORMAT_VERSION:
            return Counts._make(int(document[name]) for name in Counts._fields)
    except (ValueError, KeyError, TypeError):
        pass
    return None
