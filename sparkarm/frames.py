"""For editors and type checkers: a result is a frame of the kind that was given."""

from typing import TYPE_CHECKING, Any, Protocol, TypeVar


class AnyFrame(Protocol):
    """Of Spark, pandas, Polars or Arrow."""

    @property
    def columns(self) -> Any: ...


GivenFrame = TypeVar("GivenFrame", bound=AnyFrame)

if TYPE_CHECKING:  # so that `Model` alone stays a complete type
    import typing_extensions

    ResultFrame = typing_extensions.TypeVar("ResultFrame", default=Any)
else:
    ResultFrame = TypeVar("ResultFrame")
