"""The job behind `sparkarm profile`."""

from bisect import bisect_left
from itertools import accumulate

from sparkarm import api
from sparkarm.cli import display
from sparkarm.cli.reading import read_input, running_for
from sparkarm.cli.settings import Settings, as_flags
from sparkarm.engine.changes import unchanged
from sparkarm.mining.profile import Profile, SupportLevel
from sparkarm.options import OutputOptions, ProfileOptions
from sparkarm.options.kinds import plain_number
from sparkarm.read.origin import Origin


def run_profile(settings: Settings, options: ProfileOptions) -> None:
    with (
        running_for(settings, OutputOptions()) as engine,
        read_input(engine, settings) as (_, baskets, tally),
    ):
        origin = Origin.of(baskets.find("items", "items_column"))
        with unchanged(baskets):
            profile = api.profile(baskets, **options.given())
            rows = tally.observed()

    display.print_counts(
        engine.name,
        ("Rows", rows.n_rows, str(rows)),
        ("Baskets", profile.n_baskets, _sizes(profile)),
        ("Items", profile.n_items, ""),
    )
    if profile.top_items:
        top = ([item, n, f"{n / profile.n_baskets:.4g}"] for item, n in profile.top_items)
        display.print_table("Commonest items", ["item"], ["freq", "support"], top)
    if profile.levels:
        figures = ["min_support", "min_count", "items", "itemsets", "longest"]
        display.print_table("What each support finds", [], figures, map(_cells, profile.levels))
    display.print_input_notes(rows, origin.edges, profile.case_variants)


def _sizes(profile: Profile) -> str:
    by_size, n_baskets = profile.baskets_by_size, profile.n_baskets
    sizes, n_up_to = list(by_size), list(accumulate(by_size.values()))
    median, most = (sizes[bisect_left(n_up_to, share * n_baskets)] for share in (0.5, 0.99))
    mean = sum(size * n for size, n in by_size.items()) / n_baskets
    return (
        f"of {sizes[0]:,} to {sizes[-1]:,} items: mean {mean:.1f}, median {median:,}, "
        f"99% up to {most:,}; {by_size.get(0, 0) + by_size.get(1, 0):,} with fewer than two"
    )


def _cells(level: SupportLevel) -> list[object]:
    support = plain_number(level.min_support)
    if level.stopped_by:
        return [support, level.min_count, "", as_flags(level.stopped_by), ""]
    return [support, level.min_count, level.n_items, level.n_itemsets, level.longest]
