"""The job behind `sparkarm recommend`."""

from contextlib import ExitStack
from dataclasses import replace

from sparkarm import stages
from sparkarm.cli import display
from sparkarm.cli.reading import read_input, running_for
from sparkarm.cli.settings import Settings
from sparkarm.columns import folded, split_alias
from sparkarm.engine.caches import Caches
from sparkarm.engine.changes import unchanged
from sparkarm.mining.rules.rule_rows import segment_columns
from sparkarm.models.loaded import LoadedModel
from sparkarm.options import OutputOptions, ReadOptions, RecommendOptions
from sparkarm.options.addresses import without_password
from sparkarm.read.origin import Origin
from sparkarm.store.export import recommendation_rows
from sparkarm.store.guard import guarded, inputs_of
from sparkarm.store.manifest import Manifest, RecommendationCounts
from sparkarm.store.saving import output_for
from sparkarm.store.stored import open_result


def run_recommend(
    settings: Settings, result: str, options: RecommendOptions, wanted: OutputOptions
) -> None:
    with (
        running_for(settings, wanted, result) as engine,
        Caches() as caches,
    ):
        stages.begin("load", "Loading the rules")
        stored = open_result(engine, result)
        model = LoadedModel(stored)
        settings = settings._replace(read=_as_when_mined(settings.read, model, stored.manifest))
        with read_input(engine, settings) as (source, baskets, tally), ExitStack() as job:
            if output := wanted.output and output_for(engine, wanted, ["recommendations"]):
                labels = Origin.of(baskets.find("items", "items_column")).names(engine)
                job.enter_context(guarded(inputs_of(baskets, labels, *model.sources), output))
            stages.begin("recommend", f"Matching {model.n_rules:,} rules")
            recommender = model.recommender(options.metric)
            frame = caches.add(recommender.add_recommendations(baskets, "items", options.k))
            size = "size(recommendations)"
            with unchanged(baskets):
                [(n_baskets, n_served, n_items)] = frame.group(
                    [], "count(*)", f"count_if({size} > 0)", f"coalesce(sum({size}), 0)"
                ).rows()
                rows, listed = tally.observed(), recommendation_rows(frame)
                names, first = listed.columns, listed.rows(wanted.top)
            if output:
                given = options.given() | settings.read.given() | {"model": result}
                counts = RecommendationCounts(n_baskets, n_items)
                manifest = Manifest(source.qualified, given, counts, rows=rows.for_manifest)
                manifest = manifest._replace(partitions=sorted(source.partitions) or None)
                output.write({"recommendations": frame}, manifest.written_with(wanted))

    display.print_counts(
        engine.name,
        ("Rows", rows.n_rows, str(rows)),
        ("Baskets", n_baskets, f"{n_served:,} with a recommendation"),
        ("Recommendations", n_items, f"k {options.k}, by {options.metric}"),
    )
    if first:
        cells = ([rank, item, f"{float(score):.4g}", *rest] for rank, item, score, *rest in first)
        display.print_table("The first of them", names, [], cells)
    display.print_input_notes(rows, None, [])
    if wanted.output:
        display.print_note(f"Written to {without_password(wanted.output)}")


def _as_when_mined(read: ReadOptions, model: LoadedModel, manifest: Manifest) -> ReadOptions:
    """New baskets match the rules only if their items are made alike, and they have a segment."""
    expressions = {
        folded(aliased[1]): kept
        for kept in manifest.options.get("keep", ())
        if (aliased := split_alias(kept))
    }
    by = segment_columns(model.rule_frame)
    own = {folded((split_alias(kept) or (kept, kept))[1]) for kept in read.keep or ()}
    keep = (
        *(read.keep or ()),
        *(expressions.get(folded(n), n) for n in by if folded(n) not in own),
    )
    read = replace(read, keep=keep or None)
    if read.fold_case is None:
        read = replace(read, fold_case=manifest.options.get("fold_case"))
    if manifest.edges is not None and read.layout in (None, "attributes"):
        read = replace(read, edges=manifest.edges | (read.edges or {}))
    return read
