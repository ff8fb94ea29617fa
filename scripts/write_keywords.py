"""Write sparkarm/options/keywords.py from the declarations of the options."""

from dataclasses import Field, fields
from pathlib import Path
from typing import Any

from sparkarm import options

TARGET = Path(options.__file__).with_name("keywords.py")
HEADER = '''\
"""The options as keywords, for editors and type checkers. Written by `make keywords`."""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from os import PathLike
from typing import Any, TypedDict
'''
# Each class with the options that it has: all of a set, or some.
CLASSES: dict[str, tuple[type[options.Options], list[str] | None]] = {
    "Mining": (options.MiningOptions, None),
    "SequenceMining": (options.SequenceOptions, None),
    "Rules": (options.RuleOptions, None),
    "SequenceRules": (options.RuleThresholds, None),
    "Evaluating": (options.BasketOptions, None),
    "Recommending": (options.RecommendOptions, None),
    "Profiling": (options.ProfileOptions, None),
    "Saving": (options.OutputOptions, options.FOR_SAVING),
    "ToPandas": (options.PandasOptions, None),
    "Reading": (options.ReadOptions, None),
    "ReadingSequences": (options.ReadOptions, options.FOR_SEQUENCES),
    "ReadingEvents": (options.ReadOptions, options.FOR_EVENTS),
    "Shaping": (options.LayoutOptions, None),
    "Sessionizing": (options.LayoutOptions, options.FOR_VISITS),
    "RulePlot": (options.PlotOptions, options.FOR_RULE_PLOT),
    "ItemPlot": (options.PlotOptions, options.FOR_ITEM_PLOT),
    "NetworkPlot": (options.PlotOptions, options.FOR_NETWORK),
}


def annotation(option: Field[Any]) -> str:
    """None stands for "not given"."""
    declared = getattr(option.type, "__args__", [option.type])[0]
    name = option.metadata["kind"].keyword or declared.__name__
    return name if name == "Any" else f"{name} | None"


def source() -> str:
    text = HEADER
    for name, (declaration, only) in CLASSES.items():
        text += f"\n\nclass {name}(TypedDict, total=False):\n"
        chosen = (each for each in fields(declaration) if each.name in (only or [each.name]))
        text += "".join(f"    {each.name}: {annotation(each)}\n" for each in chosen)
    return text


if __name__ == "__main__":
    TARGET.write_text(source())
