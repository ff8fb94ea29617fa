"""What all figures share: their look, and names that stay text."""

from collections.abc import Iterable
from html import escape
from typing import Any

import pandas as pd
import plotly.graph_objects as go

BLUE, ORANGE, GREY = "#2a6fb0", "#d9730d", "#667085"
COLOURS = [[0, "#f2c14e"], [0.35, "#e4572e"], [0.7, "#8e2c8c"], [1, "#1f2a6b"]]

_LABEL_LENGTH = 40
_FONT = "system-ui, 'Segoe UI', Helvetica, Arial, sans-serif"


def figure(title: str, note: str, traces: Iterable[Any], **layout: Any) -> go.Figure:
    """`note` says what was left out or moved. Without traces, it says why there are none."""
    heading = f'<b>{title}</b><br><span style="font-size:12px;color:{GREY}">{note}</span>'
    axis = {"automargin": True, "gridcolor": "#e8eaee", "zeroline": False}
    drawn = go.Figure(
        list(traces),
        {
            "template": "none",
            "title": {"text": heading, "x": 0, "xref": "container", "pad": {"l": 12}},
            "font": {"family": _FONT, "size": 13, "color": "#1d2433"},
            "margin": {"l": 60, "r": 30, "t": 80, "b": 50},
            "height": 440,
            "showlegend": False,
            "hovermode": "closest",
            "hoverlabel": {"align": "left", "bgcolor": "white"},
            "xaxis": axis,
            "yaxis": axis,
        },
    )
    drawn.update_layout(**layout)
    if not drawn.data:
        drawn.update_layout(xaxis_visible=False, yaxis_visible=False, height=160)
    return drawn


def as_text(name: str) -> str:
    """Plotly reads some HTML in labels, and a notebook reads formulas between dollar signs."""
    return escape(" ".join(name.split()), quote=False).replace("$", "&#36;")


def label(name: str) -> str:
    """Long names often differ only at their end, so the middle goes."""
    half = _LABEL_LENGTH // 2
    return as_text(name if len(name) <= _LABEL_LENGTH else f"{name[:half]}…{name[1 - half :]}")


def describe(rules: pd.DataFrame) -> list[str]:
    """What shows while the pointer is on each rule."""
    return [
        f"{'<br>'.join(map(label, rule.antecedent))}<br><b>⇒ "
        f"{'<br>'.join(map(label, rule.consequent))}</b><br>"
        f"{f'{as_text(rule.segment)}<br>' if rule.segment else ''}"
        f"support {rule.support:.3g}, confidence {rule.confidence:.3g}, lift {rule.lift:.3g}"
        for rule in rules.itertuples()
    ]


def counted(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'s' * (n != 1)}"
