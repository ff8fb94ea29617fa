"""The options as keywords, for editors and type checkers. Written by `make keywords`."""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from os import PathLike
from typing import Any, TypedDict


class Mining(TypedDict, total=False):
    min_support: float | None
    min_count: int | None
    max_length: int | None
    min_baskets: int | None
    num_groups: int | None
    work_dir: str | PathLike[str] | None
    algorithm: str | None
    top_k: int | None
    kind: str | None
    antecedent: Any
    consequent: Any
    antecedent_like: str | Sequence[str] | None
    consequent_like: str | Sequence[str] | None
    exclude: Any
    taxonomy: Any
    levels: str | Sequence[str] | None
    taxonomy_key: str | None
    min_confidence: float | None
    min_lift: float | None
    max_results: int | None
    max_consequent: int | None
    measures: str | Sequence[str] | None
    non_redundant: bool | None
    alpha: float | None
    correction: str | None
    n_tests: float | None
    across: str | None
    items_column: str | None
    weight: str | None
    by: str | Sequence[str] | None
    simpson: str | Sequence[str] | None


class SequenceMining(TypedDict, total=False):
    min_support: float | None
    min_count: int | None
    max_length: int | None
    min_baskets: int | None
    num_groups: int | None
    work_dir: str | PathLike[str] | None
    min_confidence: float | None
    min_lift: float | None
    max_results: int | None
    items_column: str | None
    weight: str | None
    max_gap: int | None


class Rules(TypedDict, total=False):
    min_confidence: float | None
    min_lift: float | None
    max_results: int | None
    max_consequent: int | None
    measures: str | Sequence[str] | None
    non_redundant: bool | None
    alpha: float | None
    correction: str | None
    n_tests: float | None
    across: str | None


class SequenceRules(TypedDict, total=False):
    min_confidence: float | None
    min_lift: float | None


class Evaluating(TypedDict, total=False):
    items_column: str | None
    weight: str | None
    by: str | Sequence[str] | None
    simpson: str | Sequence[str] | None


class Recommending(TypedDict, total=False):
    items_column: str | None
    k: int | None
    metric: str | None


class Profiling(TypedDict, total=False):
    items_column: str | None
    top: int | None
    time_limit: float | None
    max_length: int | None


class Saving(TypedDict, total=False):
    output_format: str | None
    overwrite: bool | None
    allow_empty: bool | None


class ToPandas(TypedDict, total=False):
    max_rows: int | None


class Reading(TypedDict, total=False):
    items_column: str | None
    layout: str | None
    basket: str | Sequence[str] | None
    item: str | None
    item_separator: str | None
    columns: str | Sequence[str] | None
    ignore: str | Sequence[str] | None
    keep: str | Sequence[str] | None
    where: str | None
    fill_down: str | Sequence[str] | None
    quantities: bool | None
    fold_case: bool | None
    labels: Any
    label_column: str | None
    bins: int | None
    binning: str | None
    edges: Mapping[str, Sequence[float]] | str | Sequence[str] | None
    categorical: str | Sequence[str] | None
    decimal: str | None
    day_first: bool | None
    key: str | Sequence[str] | None
    time: str | None
    time_format: str | None
    time_zone: str | None
    idle: str | timedelta | None
    window: str | timedelta | None
    together: bool | None
    max_events: int | None
    max_unparsed: float | None
    format: str | None
    regex: str | None
    separator: str | None
    encoding: str | None
    sheet: str | None
    header: bool | None
    skip_rows: int | None
    skip_totals: bool | None
    skip_headers: bool | None
    skip_remarks: bool | None
    expect_partitions: str | Sequence[str] | None
    edges_from: str | PathLike[str] | None


class ReadingSequences(TypedDict, total=False):
    items_column: str | None
    layout: str | None
    basket: str | Sequence[str] | None
    item: str | None
    item_separator: str | None
    columns: str | Sequence[str] | None
    ignore: str | Sequence[str] | None
    keep: str | Sequence[str] | None
    where: str | None
    fill_down: str | Sequence[str] | None
    quantities: bool | None
    fold_case: bool | None
    labels: Any
    label_column: str | None
    decimal: str | None
    day_first: bool | None
    key: str | Sequence[str] | None
    time: str | None
    time_format: str | None
    time_zone: str | None
    idle: str | timedelta | None
    window: str | timedelta | None
    together: bool | None
    max_events: int | None
    max_unparsed: float | None
    format: str | None
    regex: str | None
    separator: str | None
    encoding: str | None
    sheet: str | None
    header: bool | None
    skip_rows: int | None
    skip_totals: bool | None
    skip_headers: bool | None
    skip_remarks: bool | None
    expect_partitions: str | Sequence[str] | None


class ReadingEvents(TypedDict, total=False):
    where: str | None
    fill_down: str | Sequence[str] | None
    decimal: str | None
    day_first: bool | None
    time: str | None
    time_format: str | None
    time_zone: str | None
    max_unparsed: float | None
    format: str | None
    regex: str | None
    separator: str | None
    encoding: str | None
    sheet: str | None
    header: bool | None
    skip_rows: int | None
    skip_totals: bool | None
    skip_headers: bool | None
    skip_remarks: bool | None
    expect_partitions: str | Sequence[str] | None


class Shaping(TypedDict, total=False):
    items_column: str | None
    layout: str | None
    basket: str | Sequence[str] | None
    item: str | None
    item_separator: str | None
    columns: str | Sequence[str] | None
    ignore: str | Sequence[str] | None
    keep: str | Sequence[str] | None
    where: str | None
    fill_down: str | Sequence[str] | None
    quantities: bool | None
    fold_case: bool | None
    labels: Any
    label_column: str | None
    bins: int | None
    binning: str | None
    edges: Mapping[str, Sequence[float]] | str | Sequence[str] | None
    categorical: str | Sequence[str] | None
    decimal: str | None
    day_first: bool | None
    key: str | Sequence[str] | None
    time: str | None
    time_format: str | None
    time_zone: str | None
    idle: str | timedelta | None
    window: str | timedelta | None
    together: bool | None
    max_events: int | None
    max_unparsed: float | None


class Sessionizing(TypedDict, total=False):
    item: str | None
    keep: str | Sequence[str] | None
    where: str | None
    fill_down: str | Sequence[str] | None
    fold_case: bool | None
    labels: Any
    label_column: str | None
    decimal: str | None
    day_first: bool | None
    key: str | Sequence[str] | None
    time: str | None
    time_format: str | None
    time_zone: str | None
    idle: str | timedelta | None
    window: str | timedelta | None
    together: bool | None
    max_events: int | None
    max_unparsed: float | None


class RulePlot(TypedDict, total=False):
    x: str | None
    y: str | None
    color: str | None
    max_points: int | None


class ItemPlot(TypedDict, total=False):
    top: int | None


class NetworkPlot(TypedDict, total=False):
    top: int | None
    sort_by: str | None
