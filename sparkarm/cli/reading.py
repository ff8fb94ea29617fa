"""How every command starts: an engine, and the baskets with an account of their rows."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import NamedTuple

from sparkarm import stages
from sparkarm.cli.engines import running
from sparkarm.cli.settings import Settings
from sparkarm.columns import folded
from sparkarm.engine.interface import Engine, Frame, Source
from sparkarm.errors import InputError, TooFewBasketsError
from sparkarm.failures import explained
from sparkarm.options import OutputOptions
from sparkarm.read.tally import Tally
from sparkarm.readers import baskets_in


class Input(NamedTuple):
    source: Source
    baskets: Frame
    tally: Tally


def running_for(
    settings: Settings, wanted: OutputOptions, *results: str
) -> AbstractContextManager[Engine]:
    inputs = [settings.input, *results]
    return running(settings.session, inputs, wanted, settings.read, settings.given)


@contextmanager
def read_input(engine: Engine, settings: Settings) -> Iterator[Input]:
    with _in_the_users_words(settings), explained():
        stages.begin("open", "Looking at the input")
        source = engine.find(settings.input, settings.read.format)
        tally = Tally(settings.read)
        source, baskets = baskets_in(source, settings.read, tally, settings.result)
        try:
            yield Input(source, baskets, tally)
        except TooFewBasketsError as error:
            raise TooFewBasketsError(f"{error} Its rows: {tally.counted()}.") from None


@contextmanager
def _in_the_users_words(settings: Settings) -> Iterator[None]:
    """The reader speaks of `keep` where the user gave an option that implies it."""
    try:
        yield
    except InputError as error:
        for option, names in settings.carried.items():
            if any(f'"{folded(name)}"' in folded(str(error)) for name in names):
                error.args = (str(error).replace("`keep`", f"`{option}`"),)
        raise
