"""Users' names and text, written into Spark SQL so that they stay names and text."""

import re


def quoted(name: str) -> str:
    """The name as an identifier, whatever dots or backticks it has."""
    return "`" + name.replace("`", "``") + "`"


def literal(text: str) -> str:
    """The text as a constant. Sessions differ in how they read backslashes and `${name}`."""
    if re.search(r"[^ -~]|['\\$]", text):
        return f"string(X'{text.encode().hex()}')"
    return f"'{text}'"
