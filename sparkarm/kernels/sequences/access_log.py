"""The fields of Apache's and nginx's access logs, many times faster than by a regular expression.

    client ident user [17/May/2015:10:05:03 +0000] "GET /path?query HTTP/1.1" 200 512 "from" "agent"

What stands before the client or after the agent is passed over. A line may end anywhere after its
number of bytes.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparkarm.kernels.core.ragged import Flags, Ints, Longs
from sparkarm.kernels.jit import kernel, step

Bytes = NDArray[np.uint8]

TEXTS = ("client", "method", "path", "query", "referrer", "agent")
_CLIENT, _METHOD, _PATH, _QUERY, _REFERRER, _AGENT = range(len(TEXTS))

_SPACE, _QUOTE, _BACKSLASH, _DASH, _PLUS, _COMMA, _QUESTION, _BRACKET = b' "\\-+,?['
_ZERO, _A, _Z, _ANY = b"0AZ."
_STAMP = np.frombuffer(b' [../.../....:..:..:.. .....] "', np.uint8)
_MONTHS = np.frombuffer(b"janfebmaraprmayjunjulaugsepoctnovdec", np.uint8).reshape(12, 3)
_PROTOCOL = np.frombuffer(b" HTTP/", np.uint8)
_LOWER_CASE = 32


class Requests(NamedTuple):
    """By line. `spans[field, line]` are the start and stop of one of the `TEXTS`."""

    is_parsed: Flags
    spans: Ints
    status: Ints
    n_bytes: Longs
    month: Longs  # since 1970
    day: Longs  # of the month, from 0
    second: Longs  # of the day in UTC, so it may lie outside that day


def parse_requests(data: Bytes, offsets: Ints) -> tuple[Requests, NDArray[np.datetime64]]:
    """The lines `data[offsets[i]:offsets[i + 1]]`, and their times."""
    n_lines = len(offsets) - 1
    spans = np.empty((len(TEXTS), n_lines, 2), np.int32)
    is_parsed, status = np.zeros(n_lines, np.bool_), np.zeros(n_lines, np.int32)
    out = Requests(is_parsed, spans, status, *np.zeros((4, n_lines), np.int64))
    _parse_lines(data, offsets, out)
    months = out.month.astype("datetime64[M]")
    days = months.astype("datetime64[D]") + out.day.astype("timedelta64[D]")
    out.is_parsed[days >= months + np.timedelta64(1, "M")] = False
    return out, days.astype("datetime64[s]") + out.second.astype("timedelta64[s]")


@kernel
def _parse_lines(data: Bytes, offsets: Ints, out: Requests) -> None:
    for line in range(len(offsets) - 1):
        start, stop = offsets[line] + 0, offsets[line + 1] + 0  # as 64 bits
        stamp = _find(data, start, stop, _BRACKET) - 1
        while stamp + 1 < stop and (stamp < start or not _has(data, stamp, stop, _STAMP)):
            stamp = _find(data, stamp + 2, stop, _BRACKET) - 1
        out.is_parsed[line] = (
            stamp + 1 < stop
            and _read_client(data, start, stamp, out, line)
            and _read_time(data, stamp + 2, out, line)
            and _read_exchange(data, stamp + len(_STAMP), stop, out, line)
        )
        if not out.is_parsed[line]:
            for field in range(len(TEXTS)):
                _put(out, field, line, start, start)


@step
def _read_client(data: Bytes, start: int, stop: int, out: Requests, line: int) -> bool:
    """It stands before the ident, which is nearly always a dash. Of a list it is the first."""
    at, n_fields = start, 0
    while at < stop:
        end = _find(data, at, stop, _SPACE)
        is_listed = end > at and data[end - 1] == _COMMA
        if is_listed or (end + 2 < stop and data[end + 1] == _DASH and data[end + 2] == _SPACE):
            _put(out, _CLIENT, line, at, end - is_listed)
            return True
        at, n_fields = end + 1, n_fields + 1
    _put(out, _CLIENT, line, start, _find(data, start, stop, _SPACE))
    return n_fields == 3


@step
def _read_time(data: Bytes, at: int, out: Requests, line: int) -> bool:
    month = 0
    while month < 12 and not _is_month(data, at + 3, month):
        month += 1
    day, year = _number(data, at, at + 2), _number(data, at + 7, at + 11)
    hour, minute = _number(data, at + 12, at + 14), _number(data, at + 15, at + 17)
    second, zone = _number(data, at + 18, at + 20), _number(data, at + 22, at + 26)
    sign = int(data[at + 21] == _PLUS) - int(data[at + 21] == _DASH)
    ahead = sign * (zone // 100 * 60 + zone % 100)
    out.month[line], out.day[line] = (year - 1970) * 12 + month, day - 1
    out.second[line] = (hour * 60 + minute - ahead) * 60 + second
    is_clock = 0 <= hour < 24 and 0 <= minute < 60 and 0 <= second <= 60
    return is_clock and month < 12 and day > 0 and year > 0 and zone >= 0 and sign != 0


@step
def _is_month(data: Bytes, at: int, month: int) -> bool:
    n_equal = 0
    for letter in range(3):
        n_equal += data[at + letter] | _LOWER_CASE == _MONTHS[month, letter]
    return n_equal == 3


@step
def _read_exchange(data: Bytes, at: int, stop: int, out: Requests, line: int) -> bool:
    """All that follows the request's opening quote."""
    end = _closing_quote(data, at, stop)
    while end + 6 < stop and not _is_status(data, end + 1):  # old servers do not escape quotes
        end = _closing_quote(data, end + 1, stop)
    if end + 6 >= stop:
        return False
    _read_request(data, at, end, out, line)
    out.status[line] = _number(data, end + 2, end + 5)
    at, end = end + 6, _find(data, end + 6, stop, _SPACE)
    out.n_bytes[line] = 0 if _is_dash(data, at, end) else _number(data, at, end)
    for field in (_REFERRER, _AGENT):
        if end + 1 < stop and data[end + 1] == _QUOTE:
            at, end = end + 2, _closing_quote(data, end + 2, stop)
            _put(out, field, line, at, at if _is_dash(data, at, end) else end)
            end += 1
        else:
            _put(out, field, line, stop, stop)
    return out.n_bytes[line] >= 0


@step
def _read_request(data: Bytes, at: int, stop: int, out: Requests, line: int) -> None:
    """A client may send anything. Without a method there is no path either."""
    end = at
    while end < stop and (_A <= data[end] <= _Z or data[end] == _DASH):
        end += 1
    if not at < end < stop or data[end] != _SPACE:
        for field in (_METHOD, _PATH, _QUERY):
            _put(out, field, line, at, at)
        return
    last_space = stop - 1
    while data[last_space] != _SPACE:
        last_space -= 1
    if last_space > end and _has(data, last_space, stop, _PROTOCOL):
        stop = last_space
    mark = _find(data, end + 1, stop, _QUESTION)
    _put(out, _METHOD, line, at, end)
    _put(out, _PATH, line, end + 1, mark)
    _put(out, _QUERY, line, min(mark + 1, stop), stop)


@step
def _put(out: Requests, field: int, line: int, start: int, stop: int) -> None:
    out.spans[field, line, 0], out.spans[field, line, 1] = start, stop


@step
def _find(data: Bytes, at: int, stop: int, byte: int) -> int:
    while at < stop and data[np.uintp(at)] != byte:
        at += 1
    return at


@step
def _closing_quote(data: Bytes, at: int, stop: int) -> int:
    while at < stop and data[np.uintp(at)] != _QUOTE:
        if data[np.uintp(at)] == _BACKSLASH:
            at += 1
        at += 1
    return min(at, stop)


@step
def _has(data: Bytes, at: int, stop: int, template: Bytes) -> bool:
    if at + len(template) > stop:
        return False
    n_equal = 0
    for place in range(len(template)):
        n_equal += (template[place] == _ANY) | (template[place] == data[np.uintp(at + place)])
    return n_equal == len(template)


@step
def _is_status(data: Bytes, at: int) -> bool:
    return data[at] == data[at + 4] == _SPACE and _number(data, at + 1, at + 4) >= 0


@step
def _is_dash(data: Bytes, at: int, stop: int) -> bool:
    return stop == at + 1 and data[at] == _DASH


@step
def _number(data: Bytes, at: int, stop: int) -> int:
    """Or -1, unless these are up to 18 digits."""
    number = 0 if at < stop <= at + 18 else -1
    for place in range(at, stop):
        digit = data[np.uintp(place)] - _ZERO
        number = 10 * number + digit if number >= 0 and 0 <= digit <= 9 else -1
    return number
