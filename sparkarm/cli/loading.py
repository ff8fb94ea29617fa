"""Arrow loads pandas just to ask whether a value is of pandas, which a command's never are."""

import sys


class _WithoutPandas:
    def find_spec(self, name: str, *_: object, **__: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


def load_arrow_alone() -> None:
    """It asks once. Whatever does need pandas still loads it."""
    if sys.modules.keys().isdisjoint(["pandas", "pyarrow"]):
        sys.meta_path.insert(0, finder := _WithoutPandas())
        try:
            import pyarrow

            pyarrow.array([0])
        finally:
            sys.meta_path.remove(finder)
