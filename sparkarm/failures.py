"""Spark reports a failure as pages of stack trace. This finds the cause in them."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import unquote

from sparkarm.errors import SHOWN_LENGTH, InputError, SparkArmError
from sparkarm.options.addresses import redacted
from sparkarm.sql import literal

# How Python prints an InputError that a worker raised. `input_error` does the same from SQL.
_MARK = f"{InputError.__module__}.{InputError.__name__}: "
_MARKED = re.compile(re.escape(_MARK) + r"(.*?)(?: SQLSTATE: \w+)?$", re.MULTILINE)
# Spark 3.5 does not name a compressed file that is damaged.
_UNREADABLE = re.compile(
    r"(?:error while reading file|read footer for file:) (\S+?)\.?\s"
    r"|Unexpected end of input stream|not a gzip file"
)
_VANISHED = re.compile(r"PATH_NOT_FOUND|underlying files have been updated")
_MISSING_MODULE = re.compile(r"ModuleNotFoundError: No module named '(\w+)")
_EXCEPTION = re.compile(r"^(?:Caused by: |: )?(?:\w+\.)*\w*(?:Exception|Error): (.+)", re.MULTILINE)


def input_error(before: str, found: str, after: str) -> str:
    """SQL that fails the job with an `InputError`, which shows the value of the SQL `found`."""
    start, end = literal(f'{_MARK}{before} "'), literal(f'". {after}')
    message = f"concat({start}, left({found}, {SHOWN_LENGTH}), {end})"
    return f"raise_error(translate({message}, char(10) || char(13), '  '))"


def error_in(text: str) -> InputError | None:
    """The one that a worker or `input_error` raised, if this is its message or its stack trace."""
    marked = _MARKED.search(text)
    return InputError(marked[1]) if marked else None


def root_cause(error: BaseException) -> str:
    """The innermost message in the text of a Java or Python failure, on one line."""
    text = str(error).strip() or type(error).__name__
    causes: list[str] = _EXCEPTION.findall(text)
    return re.sub(r" ?SQLSTATE: \w+", "", causes[-1] if causes else text.splitlines()[0])


@contextmanager
def explained(*addresses: object) -> Iterator[None]:
    """Turn the failures of Spark jobs that the user can mend into a `SparkArmError`.

    No error leaves with a secret of these addresses, or of any address that it names.
    """
    try:
        with _translated():
            yield
    except Exception as error:
        if all(redacted(text, *addresses) == text for text in map(str, _chain_of(error))):
            raise
        is_ours = isinstance(error, SparkArmError)
        message = redacted(str(error) if is_ours else root_cause(error), *addresses)
        harmless = (type(error) if is_ours else SparkArmError)(message)
        try:
            raise harmless.with_traceback(error.__traceback__) from None
        finally:
            harmless.__context__ = None  # `from None` hides it, and error trackers still find it


def _chain_of(error: BaseException | None) -> Iterator[BaseException]:
    """The error, and those that led to it."""
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except SparkArmError:
        raise
    except Exception as error:
        text = str(error)
        if ours := error_in(text):
            raise ours from None
        if file := _UNREADABLE.search(text):
            name = unquote(file[1] or "the input")
            raise InputError(f"Cannot read {name}: {root_cause(error)}") from error
        if _VANISHED.search(text):
            raise InputError(
                f"The input has changed since it was opened: {root_cause(error)}"
            ) from error
        if "OutOfMemoryError" in text:
            raise SparkArmError(
                "Spark ran out of memory. Give it more (spark.driver.memory on one machine, "
                "spark.executor.memory on a cluster), or raise `num_groups`."
            ) from error
        if module := _MISSING_MODULE.search(text):
            raise SparkArmError(
                f"Spark's Python workers cannot import {module[1]}. Install it on the executors, "
                "or set PYSPARK_PYTHON to a Python that has it."
            ) from error
        raise
