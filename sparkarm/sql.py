"""Users' names and text, written into Spark SQL so that they stay names and text."""

import re

from pyspark.sql import Column
from pyspark.sql import functions as F


def column_named(name: str) -> Column:
    """The column of this name, whatever dots, backticks or `${name}` it has."""
    return F.col("`" + name.replace("`", "``") + "`")


def literal(text: str) -> str:
    """The text as a constant. Sessions differ in how they read backslashes and `${name}`."""
    if re.search(r"[^ -~]|['\\$]", text):
        return f"string(X'{text.encode().hex()}')"
    return f"'{text}'"
