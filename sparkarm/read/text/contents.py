"""What text holds, where its name does not tell. Only lines of items are ever read as baskets."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from sparkarm.engine.arrays import as_mask
from sparkarm.errors import InputError, shown
from sparkarm.read.text.chunk import Chunk
from sparkarm.read.values.cells import SEPARATORS
from sparkarm.read.values.strings import may_hold

_JSON = r'^\s*(?:\[\s*)?\{\s*"[^"\n]*"\s*:'
_JSON_LISTS = r'\s*\[(?:\s*\[\s*["\d]|[ \t]*\n|[-\d"].*\],[ \t]*\n\s*\[)'  # beyond one on each line
_WORD = rf"[^\s{SEPARATORS}]+"
_LEVEL = "(?:TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|ERROR|SEVERE|CRITICAL|FATAL)"
_LOG_LINE = "|".join(
    [
        rf"^.{{0,60}}\d:\d\d:\d\d(?:[.,]\d+)?(?:{_WORD})?(?: +\|)? +{_WORD} .*\pL",
        rf"^\[?\d[-\d/.]{{7}}.{{0,4}}\d:\d\d\S*[ \t]+\[?{_LEVEL}\b.*\S \S",
        rf"^(?:\S+ +){{0,3}}\d{{6}}.{{0,80}} {_LEVEL} +\S*[a-z]",
        rf"^(?:{_LEVEL}:|\[{_LEVEL} *\]).* \S",
        r"^(?:\S+ )*(?:level|lvl|time|ts)=\S+ (?:.* )?(?:msg|message)=",
    ]
)
# A basket may look like this, but not nearly all of them.
_LIKE_A_LOG_LINE = (
    rf"^(?:\S+ +){{0,3}}\[?{_LEVEL}\]?:? +\S+ .*[a-z]"
    rf"|^\[?[-\d/.]{{8,10}}[ T]\d\d?:\d{_WORD} +{_WORD}(?: |$)"
)
_SAVE_ALIKE = "Save all files in one format, or pick some with a glob."
# A mark that the line has, its pattern, what it is then, and what to do.
_OTHER_CONTENTS = [
    (
        ":=",
        _LOG_LINE,
        "a line of a log",
        "Describe such lines with `regex`, to read them as events.",
    ),
    ("{", _JSON, "JSON", f"For that, give `format` jsonl. {_SAVE_ALIKE}"),
    ("#%", r"^[\d ]+ [#%]\D", "numbers and a remark", "With `format` spmf, that is left out."),
    ("@", r"(?i)^@(?:relation|attribute) |^@ITEM=", "ARFF or SPMF", _SAVE_ALIKE),
    ("-:", r"^[\d\s<>\[\]-]* -[12]$|^[\d ]+:-?[\d.]+:[-\d. ]+ [-\d.]+$", "SPMF", _SAVE_ALIKE),
]


def shows_json(lines: list[str]) -> bool:
    filled = [line for line in lines if line.strip()]
    n_objects = sum(bool(re.match(_JSON, line)) for line in filled)
    start = "\n".join(filled[:5])
    return bool(re.match(rf"{_JSON}|{_JSON_LISTS}", start)) or 2 * n_objects > len(filled)


def shows_arff(lines: list[str]) -> bool:
    return bool(re.match(r"(?i)(?:\s|%[^\n]*\n)*+@relation\s", "\n".join(lines)))


def shows_paths(lines: list[str]) -> bool:
    """As in "Home > Search > Cart", unless that is one cell among several."""
    paths = [line for line in lines if " > " in line]
    are_cells = any(all(mark in line for line in paths) for mark in SEPARATORS)
    return 4 * len(paths) > len(lines) and not are_cells


def refuse_a_log(lines: list[str], source: str) -> None:
    """Before any separator is guessed. Most of its lines may be those of stack traces."""
    for pattern, least_share in ((_LOG_LINE, 0.1), (_LIKE_A_LOG_LINE, 0.8)):
        is_logged = as_mask(pc.match_substring_regex(pa.array(lines), pattern))
        if is_logged.mean() > least_share:
            raise _no_baskets(source, shown(lines[is_logged.argmax()]), *_OTHER_CONTENTS[0][2:])


def refuse_other_contents(chunk: Chunk) -> None:
    lines = None
    for marks, pattern, what, advice in _OTHER_CONTENTS:
        if may_hold(chunk.rows.values, marks):
            lines = lines or pc.binary_join(chunk.rows, chunk.separator)
            if (found := as_mask(pc.match_substring_regex(lines, pattern))).any():
                raise _no_baskets(chunk.file, chunk.shown(found), what, advice)


def _no_baskets(file: str, line: str, what: str, advice: str) -> InputError:
    return InputError(
        f"{file} has {line}, which seems to be {what}. {advice} If it does name items, give "
        "`format` text or csv."
    )
