"""The text of an expression as a tree.

sqlglot does this too, but takes longer to load than a small file takes to mine.
"""

import re
from collections.abc import Callable
from datetime import UTC, datetime
from decimal import Decimal
from functools import lru_cache
from math import inf
from typing import Any, NamedTuple, TypeVar

import pyarrow as pa

from sparkarm.engine.arrow_types import BY_NAME, DURATION, INSTANT
from sparkarm.engine.local.sql.values import SqlError
from sparkarm.sql import Name

_TOKEN = re.compile(
    r"""(?sx) \s+ | --[^\n]* | /\*.*?\*/ | (
        [rR]'[^']*' | [rR]"[^"]*" | [xX]'[^']*' | '(?:[^'\\]|\\.|'')*' | "(?:[^"\\]|\\.|"")*"
        | `(?:[^`]|``)*` | (?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?\w* | \w+
        | <=> | <> | [<>!=]= | -> | \|\| | :: | . )"""
)
_NUMBER = re.compile(r"(?i)(-?(?:\d+\.?\d*|\.\d+)(e[-+]?\d+)?)(bd|[dflsy]|)")
_ESCAPE = re.compile(r"(?s)\\(?:u([0-9a-fA-F]{4})|U([0-9a-fA-F]{8})|([01][0-7]{2})|(.))")
_ESCAPED = {"0": "\0", "b": "\b", "n": "\n", "r": "\r", "t": "\t", "Z": "\x1a", "%": "\\%"}
_SUFFIXES = {"d": "double", "f": "float", "l": "bigint", "s": "smallint", "y": "tinyint"}
_SYNONYMS = {"byte": "tinyint", "short": "smallint", "integer": "int", "long": "bigint"}
_SYNONYMS |= {"real": "float", "timestamp_ltz": "timestamp"}
_MICROS = {"hour": 3_600_000_000, "minute": 60_000_000, "second": 1_000_000}
_STEPS = {"year": ("months", 12), "month": ("months", 1), "week": ("days", 7), "day": ("days", 1)}
_NOW = ("current_date", "current_timestamp", "now")
_MOST_LEVELS = 200  # of a tree, which is walked by recursion
# From the loosest to the tightest.
COMPARISONS = ("=", "==", "!=", "<>", "<", "<=", ">", ">=", "<=>")
_OPERATORS = [COMPARISONS, ("+", "-", "||"), ("*", "/", "%", "div")]

_Item = TypeVar("_Item")


class Node(NamedTuple):
    """A call of a function or an operator. The names of other nodes begin with a colon."""

    name: str
    args: tuple["Node", ...] = ()
    value: Any = None


class Term(NamedTuple):
    """Of an order."""

    node: Node
    descends: bool


class Window(NamedTuple):
    """The value of the node `:over`."""

    call: Node
    key: tuple[Node, ...]
    order: tuple[Term, ...]


def column(name: str) -> Node:
    return Node(":column", value=name)


def constant(value: Any, kind: pa.DataType | None = None) -> Node:
    return Node(":constant", value=pa.scalar(value, kind))


def parse(text: str) -> Node:
    return parse_named(text)[0]


def parse_named(text: str) -> tuple[Node, list[str]]:
    """With the names after AS."""
    if isinstance(text, Name):
        return column(text), []
    if any(word in text.lower() for word in _NOW):  # whose tree holds the present time
        return _whole(text, _Parser.named)
    return _parse_named(text)


def parse_term(text: str) -> Term:
    return Term(column(text), False) if isinstance(text, Name) else _whole(text, _Parser.term)


def parse_type(text: str) -> pa.DataType:
    return _whole(text, _Parser.type)


@lru_cache(maxsize=4096)
def _parse_named(text: str) -> tuple[Node, list[str]]:
    return _whole(text, _Parser.named)


def _whole(text: str, rule: Callable[["_Parser"], _Item]) -> _Item:
    parser = _Parser(text)
    try:
        found = rule(parser)
    except RecursionError:
        raise SqlError("it is nested too deeply") from None
    except SqlError:
        raise
    except (ValueError, TypeError, ArithmeticError) as error:
        raise SqlError(f"a constant or a type is wrong: {error}") from None
    parser.expect("")
    return found


class _Parser:
    def __init__(self, text: str) -> None:
        self._tokens = [*filter(None, _TOKEN.findall(text)), "", ""]
        self._at, self._now = 0, datetime.now(UTC)

    def peek(self, ahead: int = 0) -> str:
        return self._tokens[self._at + ahead].lower()

    def next(self) -> str:
        if not (token := self._tokens[self._at]):
            raise SqlError("it ends too early")
        self._at += 1
        return token

    def take(self, *words: str) -> str | None:
        return self.next().lower() if self.peek() in words else None

    def expect(self, word: str) -> None:
        if self.peek() != word:
            raise SqlError(f"{self.next()} was not expected")
        self._at += 1

    def listed(self, rule: Callable[[], _Item], end: str | None = None) -> tuple[_Item, ...]:
        items = [] if self.peek() == end else [rule()]
        while self.take(","):
            items.append(rule())
        if end:
            self.expect(end)
        return tuple(items)

    def named(self) -> tuple[Node, list[str]]:
        node = self.expression()
        if _n_levels(node) > _MOST_LEVELS:
            raise SqlError("it is nested too deeply")
        if not self.take("as"):
            return node, []
        return node, list(self.listed(self.name, ")")) if self.take("(") else [self.name()]

    def term(self) -> Term:
        return Term(self.expression(), self.take("asc", "desc") == "desc")

    def name(self) -> str:
        token = self.next()
        if token.startswith("`") and len(token) > 1:
            return token[1:-1].replace("``", "`")
        if not re.fullmatch(r"\w+", token):
            raise SqlError(f"{token} was not expected")
        return token

    def type(self) -> pa.DataType:
        name = self.name().lower()
        if name in ("array", "map"):
            self.expect("<")
            return (pa.list_ if name == "array" else pa.map_)(*self.listed(self.type, ">"))
        if name == "struct":
            self.expect("<")
            return pa.struct(self.listed(lambda: (self.name(), self._member_type()), ">"))
        if name in ("decimal", "numeric", "dec"):
            return pa.decimal128(*map(int, self.listed(self.next, ")") if self.take("(") else [10]))
        if (kind := BY_NAME.get(_SYNONYMS.get(name, name))) is None:
            raise SqlError(f"the type {name} is unknown")
        return kind

    def _member_type(self) -> pa.DataType:
        self.take(":")
        return self.type()

    def expression(self) -> Node:
        if self.peek() and self.peek(1) == "->":
            name, _ = self.name(), self.next()
            return Node(":lambda", (self.expression(),), name)
        return self._joined("or", lambda: self._joined("and", self._negation))

    def _joined(self, word: str, rule: Callable[[], Node]) -> Node:
        nodes = [rule()]
        while self.take(word):
            nodes.append(rule())
        return _balanced(word, nodes)

    def _negation(self) -> Node:
        return Node("not", (self._negation(),)) if self.take("not", "!") else self._predicate()

    def _predicate(self) -> Node:
        node = self._operation()
        has_is, is_negated = self.take("is"), self.take("not")
        if has_is:
            node = self._after_is(node)
        elif self.take("between"):
            low, _, high = self._operation(), self.expect("and"), self._operation()  # type: ignore[func-returns-value]
            node = Node("and", (Node(">=", (node, low)), Node("<=", (node, high))))
        elif self.take("in"):
            self.expect("(")
            node = Node("in", (node, *self.listed(self.expression, ")")))
        elif word := self.take("like", "ilike", "rlike", "regexp"):
            node = Node(word, (node, self._operation()))
        elif is_negated:
            self.expect("in")
        return Node("not", (node,)) if is_negated else node

    def _after_is(self, node: Node) -> Node:
        if word := self.take("true", "false"):
            return Node("<=>", (node, constant(word == "true")))
        if self.take("distinct"):
            self.expect("from")
            return Node("not", (Node("<=>", (node, self._operation())),))
        self.expect("null")
        return Node("isnull", (node,))

    def _operation(self, level: int = 0) -> Node:
        if level == len(_OPERATORS):
            return self._signed()
        node = self._operation(level + 1)
        while operator := self.take(*_OPERATORS[level]):
            other = self._operation(level + 1)
            if other.name == ":steps" and operator in ("+", "-"):
                unit, n = other.value
                node = Node(f":plus_{unit}", (node, constant(n if operator == "+" else -n)))
            else:
                node = Node(operator, (node, other))
        return node

    def _signed(self) -> Node:
        if self.peek() == "-" and not _NUMBER.fullmatch(self.peek(1)):
            self.next()
            return Node("negative", (self._signed(),))
        node = self._primary()
        while mark := self.take("[", ".", "::"):
            if mark == "[":
                node = Node(":element", (node, *self.listed(self.expression, "]")))
            elif mark == ".":
                node = Node(":member", (node, constant(self.name())))
            else:
                node = Node("cast", (node,), self.type())
        return node

    def _primary(self) -> Node:
        word = self.peek()
        if _is_string(word):
            return constant(self._string(), pa.string())
        if word.startswith("x'"):
            return constant(bytes.fromhex(self.next()[2:-1]))
        if number := _NUMBER.fullmatch(word + self.peek(1) if word == "-" else word):
            self._at += 1 + (word == "-")
            return _number(*number.groups())
        if self.take("("):
            node = self.expression()
            self.expect(")")
            return node
        if self.take("null", "true", "false"):
            return constant({"null": None, "true": True, "false": False}[word])
        if self.take("case"):
            return self._case()
        if word == "interval" and self.peek(1):
            return self._interval()
        if word in ("date", "timestamp", "timestamp_ntz") and _is_string(self.peek(1)):
            kind = self.type()
            return Node("cast", (self._primary(),), kind)
        if self.take("*"):
            return Node(":all")
        name = self.name()
        if self.take("("):
            return self._windowed(self._call(word))
        return self._present(word) if word in _NOW[:2] else column(name)

    def _present(self, name: str) -> Node:
        """One moment for all rows."""
        now = constant(self._now, INSTANT)
        return Node("cast", (now,), pa.date32()) if name == "current_date" else now

    def _string(self) -> str:
        token = self.next()
        if token[0] in "rR":
            text = token[2:-1]
        else:
            text = _ESCAPE.sub(_unescaped, token[1:-1].replace(token[0] * 2, "\\" + token[0]))
            text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        return text + self._string() if _is_string(self.peek()) else text

    def _case(self) -> Node:
        subject, args = None if self.peek() == "when" else self.expression(), []
        while self.take("when"):
            condition = self.expression()
            self.expect("then")
            args += [Node("=", (subject, condition)) if subject else condition, self.expression()]
        args.append(self.expression() if self.take("else") else constant(None))
        self.expect("end")
        return Node(":case", tuple(args))

    def _interval(self) -> Node:
        self.next()
        is_text = _is_string(self.peek())
        words = self._string().split() if is_text else [(self.take("-") or "") + self.next()]
        number, unit = words if len(words) == 2 else (" ".join(words), self.name())
        unit = unit.lower().removesuffix("s")
        if unit in _STEPS and re.fullmatch(r"-?\d+", number):
            return Node(":steps", value=(_STEPS[unit][0], _STEPS[unit][1] * int(number)))
        if unit in _MICROS and re.fullmatch(r"-?\d+(?:\.\d+)?", number):
            return constant(int(Decimal(number) * _MICROS[unit]), DURATION)
        raise SqlError(f"the interval {number} {unit} is unknown")

    def _call(self, name: str) -> Node:
        if name in ("cast", "try_cast"):
            argument = self.expression()
            self.expect("as")
            return Node(name, (argument,), *self.listed(self.type, ")"))
        if name == "extract":
            part = constant(self.name())
            self.expect("from")
            return Node("date_part", (part, *self.listed(self.expression, ")")))
        args = self.listed(self.expression, ")")
        if name in _NOW and not args:
            return self._present(name)
        return Node("cast", args, BY_NAME[name]) if name in BY_NAME else Node(name, args)

    def _windowed(self, call: Node) -> Node:
        if not self.take("over"):
            return call
        self.expect("(")
        key = self._by("partition", self.expression)
        order = self._by("order", self.term)
        self.expect(")")
        return Node(":over", value=Window(call, key, order))

    def _by(self, word: str, rule: Callable[[], _Item]) -> tuple[_Item, ...]:
        if not self.take(word):
            return ()
        self.expect("by")
        return self.listed(rule)


def _balanced(name: str, nodes: list[Node]) -> Node:
    """A chain of AND or OR, as a tree that stays shallow however long that is."""
    if not (half := len(nodes) // 2):
        return nodes[0]
    return Node(name, (_balanced(name, nodes[:half]), _balanced(name, nodes[half:])))


def _n_levels(root: Node) -> int:
    level, n_levels = [root], 0
    while level:
        level, n_levels = [each for node in level for each in node.args], n_levels + 1
    return n_levels


def _is_string(token: str) -> bool:
    return bool(re.match(r"""(?s)r?['"].""", token))


def _unescaped(escape: re.Match[str]) -> str:
    short, long, octal, character = escape.groups()
    if character:
        return "\\_" if character == "_" else _ESCAPED.get(character, character)
    return chr(int(octal, 8) if octal else int(short or long, 16))


def _number(digits: str, exponent: str | None, suffix: str) -> Node:
    if name := _SUFFIXES.get(suffix or "d" * bool(exponent)):
        number = float(digits) if name in ("double", "float") else int(digits)
        if (node := constant(number, BY_NAME[name])).value.as_py() in (inf, -inf):
            raise SqlError(f"{digits} is too large")
        return node
    if "." not in digits and not suffix and -(2**63) <= int(digits) < 2**63:
        return constant(int(digits), pa.int32() if -(2**31) <= int(digits) < 2**31 else pa.int64())
    if not pa.types.is_decimal128((node := constant(Decimal(digits))).value.type):
        raise SqlError(f"{digits} has too many digits")
    return node
