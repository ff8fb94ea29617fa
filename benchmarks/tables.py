"""Results as Markdown, printed as they come."""


def print_header(*names: str, n_texts: int = 1) -> None:
    """The first `n_texts` columns hold text, and the others figures."""
    print()
    print_row(*names)
    print_row(*["---"] * n_texts, *["---:"] * (len(names) - n_texts))


def print_row(*cells: object) -> None:
    spelled = (f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in cells)
    print("|", " | ".join(spelled), "|", flush=True)
