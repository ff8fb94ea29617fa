"""The in-process engine gives what Spark 4 gives in ANSI mode, value and type, or refuses."""

import random
import re
from datetime import UTC, date, datetime
from decimal import Decimal
from math import inf, nan

import pyarrow as pa
import pytest

import sparkarm
from sparkarm.engine.choice import frame_of
from sparkarm.engine.local.engine import LocalEngine
from sparkarm.engine.local.sql.parser import parse_type
from sparkarm.engine.local.sql.values import FUNCTIONS, SqlError
from sparkarm.failures import explained
from tests.frames import records

# Around the changes of the clocks in New York and Berlin.
TIMES = ["2024-03-10 02:30", "2024-03-10 07:00:00.5", "2024-11-03 01:30", "2024-11-03 06:30"]
TIMES += ["1969-12-31 23:59:59.999999", "2024-03-31 01:00", "2024-02-29 12:00"]
CLOCKS = list(map(datetime.fromisoformat, TIMES))
COLUMNS = {
    "id int": range(7),
    "g int": [1, 1, 2, 2, 2, None, 1],
    "y tinyint": [0, 1, -1, 7, -7, 11, 5],
    "i int": [0, 1, -1, 7, -7, 25, 1000],
    "n bigint": [3, -2, 5, 2, -4, 100, 15],
    "big int": [2**31 - 1, -(2**31), 0, 1, -1, 2**24 + 1, 5],
    "huge bigint": [2**63 - 1, -(2**63), 0, 1, -1, 2**53 + 1, 5],
    "x double": [0.5, -2.5, 2.675, 1e-4, 12345678.9, -0.0, 3.0],
    "odd double": [nan, inf, -inf, -0.0, 0.0, 1e300, 1e-300],
    "f float": [0.1, -2.5, 1.5, 2.0**24, -0.0, 1e-5, 7.0],
    "m decimal(10,2)": map(Decimal, ["0.5", "-2.5", "2.68", "0", "99999999.99", "-0.01", "7"]),
    "wide decimal(38,18)": map(
        Decimal, ["0.5", "-2.5", "1e-18", "1", "12345678901.123456789", "3", "7"]
    ),
    "b boolean": [True, False, True, None, False, True, False],
    "s string": ["", "abc", " Ab c ", "Straße", "ΟΔΟΣ İé😀", "a,b,,c\n", "a%_\\\r\nb"],
    "digits string": ["1", " 2 ", "-3", "+4", "007", "100", "0"],
    "number string": ["1.5", "1e3", "-.5", "NaN", "inf", "1d", "0x10"],
    "written string": [
        *("2024-03-10 02:30:00", "2024-11-03T01:30:00+01:00", "2024-3-1", "2024"),
        *("2024-02-29 1:2:3.1234567", " 2024-03-10 07:00:00Z ", "2024-11-03 01:30:00 Asia/Tokyo"),
    ],
    "d date": [*(each.date() for each in CLOCKS[:6]), date(2021, 1, 3)],
    "t timestamp": [each.replace(tzinfo=UTC) for each in CLOCKS],
    "c timestamp_ntz": CLOCKS,
    "a array<int>": [[], [1], [3, 1, 2], [1, None, 1], [None], [-1, 7], [5, 5]],
    "words array<string>": [[], ["a"], ["b", "ß", "B"], ["a", None], [""], ["x", "x"], ["abc"]],
    "r struct<p:int,q:string>": [
        (1, "a"),
        (None, "b"),
        (2, None),
        None,
        (1, "a"),
        (0, ""),
        (3, '"'),
    ],
}
SCHEMA = pa.schema(parse_type(f"struct<{', '.join(COLUMNS)}>"))
TABLE = pa.table(
    [[*cells, 7 if name == "id int" else None] for name, cells in COLUMNS.items()], schema=SCHEMA
)


def listed(text):
    return [each.strip() for line in text.strip().split("\n") for each in line.split(" ; ")]


OPERATORS = listed(r"""
    1 ; -2147483648 ; 2147483648 ; -9223372036854775808 ; 9223372036854775808 ; 1.50 ; 0.05 ; .5
    1. ; 0.0 ; 1e2 ; 1L ; 1S ; -128Y ; 1.5F ; 1D ; 1.5BD ; 1e2BD ; 100BD ; -0.0D ; - -i ; 'it''s'
    "a""b" ; 'a' 'b' ; 'a\tb\u00e9\%\q\101' ; r'a\b' ; x'41' ; NULL ; true ; `i` /* note */ + I
    i + n ; i - y ; i * n ; y + y ; i / n ; i % n ; i div n ; mod(i, n) ; pmod(i, n) ; pmod(x, n)
    pmod(m, n) ; pmod(y, 3Y) ; -i ; -x ; -m ; 1 + 2 * 3 - 4 / 2 ; huge % -1 ; big div -1 ; odd % 2
    x + f ; f + f ; f * 2 ; f + 1L ; f * 1.5 ; odd + odd ; odd * 0 ; x / 3 ; m + 1 ; m * 100 ; m * m
    m / 3 ; m / n ; m % 2 ; m div 2 ; m + x ; m - wide ; wide * wide ; wide / 7 ; 1 / wide
    m * (1 + 1) ; m + 1L ; m + 1Y ; m * -1 ; m / 0.3 ; m * length('ab') ; m + NULL ; m / NULL
    m / '2' ; digits + 1 ; digits * 1.5 ; digits / 2 ; -digits ; digits div 2 ; NULL + 1
    NULL + NULL ; try_divide(n, i) ; try_divide(m, m) ; try_divide(x, x) ; NULL / 0 ; i / NULL
    i = n ; i == 1 ; i != 1 ; i <> 1 ; i < x ; i <= m ; x > f ; big >= f ; big = float(big)
    huge = double(huge) ; huge > wide ; f = 0.1 ; x = 0 ; odd = odd ; odd > 1e308 ; odd <=> odd
    i <=> NULL ; NULL = NULL ; NULL <=> NULL ; s < 'a' ; s > 'é' ; digits = 7 ; digits > 1.5
    b = 'true' ; b < true ; d < t ; t = c ; d = c ; d = '2024-03-10' ; t > '2024-03-10 03:00'
    a = array(1) ; a < array(2) ; r = r ; wide = 1e-18
    wide < 99999999999999999999999999999999999999 ; wide = 0.500000000000000000000000000001
    b AND i > 0 ; b OR i > 0 ; NOT b ; !b ; b AND NULL ; NULL OR b ; NOT b AND b OR b
    i != 0 AND n / i > 1 ; i = 0 OR n / i > 1 ; b IS TRUE ; b IS NOT FALSE ; s IS NULL
    s IS NOT NULL ; i IS DISTINCT FROM g ; i IS NOT DISTINCT FROM g ; isnull(a) ; isnotnull(r)
    i BETWEEN -1 AND 7 ; i NOT BETWEEN g AND 7 ; i IN (1, 7) ; i NOT IN (1, NULL) ; i IN (g, n, 1.0)
    s IN ('abc', '') ; s IN ('abc', NULL) ; digits IN (1, 7) ; i IN ('1', 7)
    odd IN (0, double('nan')) ; x IN (0, 3) ; 1 IN (i, g) ; d IN ('2024-03-10') ; m IN (0.5, 7)
    x IN (0,1,2,3,4,5,6,7,8,9,10,11,12) ; CASE WHEN i > 0 THEN n / i WHEN b THEN 0 END
    CASE g WHEN 1 THEN 'a' WHEN 2 THEN s ELSE 'c' END ; if(b, i, x) ; if(b, m, 1) ; if(b, digits, 1)
    if(b, f, 1) ; if(b, d, t) ; if(b, wide, huge * 0 + 99999999999999999999999999)
    if(i > 5000, 1 / 0, 1) ; if(i > 5000, int('x'), 1) ; coalesce(g, n, 0) ; coalesce(NULL, s)
    coalesce(m, wide) ; nvl(g, 0.5) ; ifnull(a, array()) ; nullif(i, 1) ; nullif(x, 0)
    nullif(i, 1.0) ; greatest(i, n, g) ; least(odd, x) ; greatest(odd, x) ; greatest(s, 'b')
    least(d, t) ; typeof(m)
""")
NUMBERS = listed(r"""
    abs(i) ; abs(odd) ; abs(m) ; negative(f) ; floor(x) ; ceil(x) ; ceiling(m) ; floor(m) ; floor(i)
    round(x) ; round(x, 2) ; round(odd, 1) ; round(f, 1) ; round(m) ; round(m, 1) ; round(m, 5)
    round(m, -1) ; round(i, -1) ; round(wide, 3) ; round(x, NULL) ; round(x, 400) ; round(x, -400)
    round(digits) ; round(m, -40) ; bround(x) ; bround(m, 1) ; bround(i, -1) ; rint(x) ; rint(odd)
    sqrt(x) ; sqrt(odd) ; sign(x) ; signum(odd) ; exp(y) ; exp(x) ; exp(i / 7) ; ln(x) ; ln(i)
    log(odd) ; log10(x) ; log10(i) ; log(2, x) ; pow(i, 2) ; pow(odd, 0) ; isnan(odd) ; isnan(f)
    nanvl(odd, 1) ; nanvl(f, f) ; nanvl(i, 1) ; nanvl(x, NULL) ; hash(i) ; hash(y, huge, b)
    hash(s) ; hash(odd) ; hash(-odd) ; hash(odd * 0) ; hash(f) ; hash(m, wide) ; hash(d, t, c)
    hash(a, words, r) ; hash(NULL) ; hash(t - t) ; pmod(big, 2147483647) ; m * -1.5 ; 1 * 1.5
    m * 3S ; m + -100 ; try_divide(m, 3) ; pmod(m, 3) ; nullif(m, 7) ; m / (1 + 2)
    CAST(x AS decimal(38, 30)) = 3 ; CAST(y AS decimal(38, 30)) + 1e-30BD > 1 ; m BETWEEN 0 AND 7
    - 1 ; -1::string ; 1 -1 ; -0.0 ; log2(x) ; log(x, n) ; log(1, x) ; power(x, 2) ; pow(n, id)
    pow(odd, 2) ; pow(1, odd) ; pow(-1, odd)
    pow(10, y) ; exp(odd) ; log10(odd) ; ln(1 + x / 1e7) ; nanvl(f, NULL)
    odd IN (0,1,2,3,4,5,6,7,8,9,10,11,12, double('nan')) ; b IN (true) ; i IN (NULL) ; NULL IN (1)
""")
CASTS = listed(r"""
    timestamp(concat(d, 'T02:30:00.', id, '23456789', if(b, ' +01:00', ' Europe/Berlin')))
    try_cast(concat(d, ' 10:00:0', n) AS timestamp) ; try_cast(d || ' 10:00:00 x' AS date)
    try_cast(concat('2023-02-2', id + 3, ' 10:00:00Z') AS timestamp_ntz)
    string(x) ; string(odd) ; string(f) ; string(m) ; string(wide) ; string(b) ; string(d)
    string(t) ; string(c) ; string(a) ; string(words) ; string(huge) ; string(double(huge))
    string(binary(s)) ; int(x) ; int(m) ; int(b) ; int(digits) ; bigint(t) ; double(m)
    double(wide) ; float(x) ; float(odd) ; float(huge) ; double(f) ; boolean(i) ; boolean(odd)
    i::string ; CAST(i AS long) ; CAST(x AS decimal(12, 2)) ; CAST(f AS decimal(20, 10))
    CAST(m AS decimal) ; CAST(b AS decimal(3, 1)) ; CAST(t AS decimal(20, 3))
    CAST(a AS array<string>) ; CAST(r AS struct<u:bigint,v:string>)
    try_cast(r AS struct<u:int,v:int>) ; try_cast(words AS array<int>) ; try_cast(huge AS int)
    try_cast(odd AS bigint) ; try_cast(double(huge) AS bigint) ; try_cast(big AS smallint)
    try_cast(odd AS decimal(10, 2)) ; try_cast(m AS tinyint) ; try_cast(m AS decimal(3, 1))
    try_cast(number AS int) ; try_cast(number AS double) ; try_cast(number AS float)
    try_cast(number AS decimal(10, 1)) ; try_cast(digits AS boolean) ; try_cast(s AS double)
    try_cast(s AS date) ; try_cast('-nan' AS double) ; try_cast('nan(1)' AS double)
    try_cast('+NaN' AS double) ; try_cast('1e400' AS double) ; try_cast('\u0661' AS decimal)
    try_cast('1\u007f' AS int) ; try_cast('1\u007f' AS double)
    try_cast('1e99999999999999999999' AS decimal) ; try_cast('1.' AS int)
    try_cast('1e-50' AS decimal(10, 2)) ; try_cast('1e50' AS decimal(10, 2)) ; date(written)
    timestamp(written) ; CAST(written AS timestamp_ntz) ; date(t) ; date(c) ; timestamp(d)
    timestamp(c) ; CAST(t AS timestamp_ntz) ; DATE '2024-02-29' ; TIMESTAMP '2024-03-10 02:30:00'
    TIMESTAMP_NTZ '2024-03-10 02:30:00' ; try_cast('2023-02-29' AS date)
    try_cast('2024-01-01 25:00' AS timestamp) ; try_cast('2024-01-01 25:00' AS date)
    try_cast('2024-01-01T' AS timestamp) ; try_cast('20240101' AS date)
    try_cast('2024-01-01 10:00Z' AS timestamp) ; try_cast('2024-01-01 10:00:00 EST' AS timestamp)
    try_cast('2024-01-01 10:00:00+1:30' AS timestamp)
    try_cast('2024-01-01 10:00:00+130' AS timestamp) ; try_cast('2024-01-01 24:00:00' AS timestamp)
    timestamp('1883-11-18 12:01:00 America/New_York')
    timestamp('2007-03-11 00:05:00 America/St_Johns')
""")
TEXT = listed(r"""
    lower(s) ; lcase(s) ; upper(s) ; ucase(s) ; length(s) ; len(i) ; char_length(s)
    character_length(s) ; trim(s) ; ltrim(s) ; rtrim(s) ; btrim(s) ; btrim(s, 'a ') ; btrim(s, '')
    startswith(s, 'a') ; endswith(s, '') ; contains(s, 'ß') ; contains('abc', s) ; contains(s, NULL)
    left(s, 2) ; left(s, i) ; right(s, 2) ; right(s, i) ; substring(s, 2) ; substr(s, -2, 1)
    substr(s, i, n) ; substr(s, -5, 3) ; substr(s, -20, 18) ; substr(s, -5, 6) ; substr(s, 0, 2)
    substr(s, big) ; substr(s, 1.5) ; char(i + 64) ; chr(huge) ; ascii(s) ; hex(s) ; instr(s, 'b')
    instr(s, '') ; find_in_set(s, 'x,abc,') ; find_in_set('b', s) ; replace(s, 'b', 'ß')
    replace(s, 'a') ; replace(s, '', 'x') ; translate(s, 'aba😀', 'x😀') ; lpad(s, 5, 'é')
    rpad(s, 5) ; lpad(s, -1) ; split_part(s, ',', 2) ; split_part(s, ',', -1)
    split_part(s, ',', -9) ; substring_index(s, ',', 2) ; substring_index(s, ',', -1)
    substring_index(s, ',', 0) ; s || i || d ; concat(s, NULL) ; concat(s)
    concat_ws('-', s, g, NULL) ; concat_ws(NULL, s) ; 1 + 2 || 3 ; to_json(r) ; to_json(words)
    to_json(struct(odd, m, wide, d, t, c, b)) ; s LIKE 'a%' ; s NOT LIKE '_b_' ; s LIKE '%\%\_%'
    s LIKE '%c' ; s ILIKE 'STRA%' ; s ILIKE '%\u03c2 %' ; i LIKE '1%' ; like(s, '') ; s RLIKE 'c$'
    s REGEXP '^\\w+$' ; regexp_like(s, '(?i)STRAßE') ; s RLIKE '(?i)É' ; s RLIKE '^.*$'
    s RLIKE '(?s)^.*$' ; s RLIKE 'a(?=b)' ; s RLIKE '\\p{Alpha}{3}' ; s RLIKE '\\s$'
    s RLIKE 'a++b' ; s RLIKE '\\u00df' ; s RLIKE '(a)\\1' ; s RLIKE '(?s:a).+b$' ; s RLIKE '[]a]'
    s RLIKE '\r$' ; 'a\r\n' RLIKE '\r$' ; s RLIKE '(?<=a)b(?<x>c)'
    regexp_extract(s, '(\\w)(\\w)?', 2) ; regexp_extract(s, '[a-c]+', 0) ; regexp_extract(s, '(b)')
    regexp_replace(s, '[ab]', '<$0>') ; regexp_replace(s, '(a)(x)?', '$2\\$$1')
    regexp_replace(s, '^.', '') ; regexp_replace(s, '\\s+$', '') ; regexp_replace(s, '(a)', '$10')
    regexp_replace(s, '(?=c)', '-') ; split(s, ',') ; split(s, '[ ,]+') ; split(s, '\\\\')
    split(s, '(b)') ; split(s, '(?=b)')
""")
TIMES = listed(r"""
    year(d) ; quarter(t) ; month(c) ; weekofyear(d) ; day(t) ; dayofmonth(written) ; dayofyear(d)
    dayofweek(t) ; weekday(d) ; hour(t) ; hour(c) ; hour(d) ; hour(written) ; minute(t) ; second(t)
    year(NULL) ; extract(year FROM t) ; extract(dow FROM d) ; extract(week FROM d)
    date_part('doy', c) ; datepart('HOUR', t) ; trunc(d, 'MM') ; trunc(t, 'week')
    trunc(d, 'quarter') ; date_trunc('hour', t) ; date_trunc('DAY', t) ; date_trunc('week', c)
    date_trunc('year', d) ; date_trunc('minute', written) ; date_trunc('day', '2024-01-01 10:00')
    last_day(d) ; d + 1 ; d - i ; t - c ; c - c ; t - timestamp(d) ; date_add(d, i) ; date_add(t, 1)
    date_add(d, '1') ; date_sub(written, 1) ; add_months(d, y) ; datediff(t, '2024-01-01')
    date_diff(d, c) ; d + INTERVAL 1 DAY ; t + INTERVAL 1 DAY ; t - INTERVAL '1' MONTH
    c + INTERVAL '1 year' ; d - INTERVAL 2 WEEKS ; t + INTERVAL 24 HOURS ; t - INTERVAL 90 MINUTES
    c + INTERVAL '0.5' SECOND ; d + INTERVAL 1 HOUR ; t + i * INTERVAL 1 HOUR ; t + INTERVAL -1 DAY
    t - c > INTERVAL 1 HOUR ; CAST(c - TIMESTAMP_NTZ '2024-01-01' AS decimal(18, 6))
    unix_micros(t) ; timestamp_micros(n) ; timestamp_millis(i) ; timestamp_seconds(m)
    timestamp_seconds(i) ; unix_timestamp(t) ; unix_timestamp(c) ; to_unix_timestamp(d)
    unix_timestamp('2024-03-10 02:30:00') ; from_unixtime(i) ; from_unixtime(big, 'yyyy/MM')
    from_utc_timestamp(t, 'America/New_York') ; to_utc_timestamp(t, 'America/New_York')
    to_utc_timestamp(c, 'Europe/Berlin') ; from_utc_timestamp(t, '+05:30')
    from_utc_timestamp(t, current_timezone()) ; current_date > d ; current_timestamp() > t
    now() = now() ; to_date(written) ; to_date(t) ; try_to_date(s) ; to_timestamp(written)
    try_to_timestamp(s) ; to_timestamp_ntz(written) ; to_timestamp_ltz(d) ; to_timestamp(t, 'yyyy')
    to_date(t, 'yyyy') ; to_timestamp_ntz(t, 'yyyy') ; to_date(20240310, 'yyyyMMdd')
    to_date('1.3.24', 'd.M.yy') ; try_to_timestamp(written, 'yyyy-MM-dd HH:mm:ss')
    try_to_timestamp(written, "yyyy-MM-dd'T'HH:mm:ssXXX")
    to_timestamp('mar 10 2024 2:30 pm', 'MMM d yyyy h:mm a') ; to_timestamp('2024 60', 'yyyy D')
    to_timestamp('2024-01-01 10', 'yyyy-MM-dd[ HH][:mm]')
    to_timestamp('10:00:00.12', 'HH:mm:ss.SSS') ; try_to_timestamp('30.02.2024', 'dd.MM.yyyy')
    date_format(t, 'yyyy-MM-dd HH:mm:ss') ; date_format(c, 'yy M d H m s D')
    date_format(d, "EEE EEEE MMM MMMM 'at' y") ; date_format(t, '') ; last_day(t) ; d + y
    t IN (TIMESTAMP '2024-02-29 12:00:00') ; hour('2024-03-10 02:30:00')
    hour(TIMESTAMP_NTZ '2024-03-10 02:30:00') ; date_format(c, 'HH')
    date_format(TIMESTAMP_NTZ '2024-03-10 02:30:00', 'HH') ; extract(day FROM written)
    try_to_timestamp('930', 'Hmm') ; current_date() = date(now()) ; to_date(c, 'yyyy')
    unix_timestamp(c + INTERVAL 1 SECOND) ; c + INTERVAL 1 DAY - c ; t + INTERVAL 1 DAY - t
""")
ARRAYS = listed(r"""
    array(i, n, NULL) ; array(s) ; size(a) ; cardinality(words) ; array_size(a)
    flatten(array(a, a)) ; concat(a, array(x)) ; a || a ; array_compact(a) ; array_distinct(a)
    array_distinct(words) ; array_distinct(array(n, i, 1, n)) ; array_distinct(array(odd, 0D, odd))
    sort_array(a) ; sort_array(words, false) ; sort_array(array(odd, x)) ; array_join(words, '-')
    array_join(a, '-') ; array_contains(a, 1) ; array_contains(words, s)
    array_contains(array(1, 7), i) ; sequence(0, id) ; get(a, i) ; get(a, 1) ; try_element_at(a, -1)
    try_element_at(a, 2) ; element_at(array(i, n), -1) ; array(i, n)[1] ; map('abc', 1, '', 2)[s]
    map('k', i).k ; try_element_at(map(1, s), 1) ; element_at(map(1, 'a'), x) ; r.p ; r.Q
    array(r).q ; struct(i, s, 1) ; struct(r.p) ; struct(I) ; arrays_zip(a, words)
    arrays_zip(a, array(1)) ; transform(a, v -> v + i) ; transform(a, V -> v + 1)
    transform(a, i -> I) ; filter(a, v -> v > 1) ; exists(a, v -> v > 1) ; exists(words, v -> v = s)
    spark_partition_id() >= 0 ; arrays_zip(words, if(b, a, NULL)) ; to_json(array(r))
    to_json(struct(g))
""")
WINDOWS = listed(r"""
    row_number() OVER (PARTITION BY g ORDER BY id DESC) ; rank() OVER (ORDER BY g)
    dense_rank() OVER (PARTITION BY b ORDER BY g DESC) ; rank() OVER (ORDER BY odd)
    rank() OVER (ORDER BY s DESC, a) ; lag(s) OVER (PARTITION BY g ORDER BY id)
    lead(t) OVER (ORDER BY id) ; sum(i) OVER (PARTITION BY g) ; sum(i) OVER (ORDER BY g)
    sum(x) OVER (PARTITION BY g ORDER BY id) ; sum(g) OVER (PARTITION BY g)
    count(*) OVER (PARTITION BY odd) ; count(*) OVER (PARTITION BY odd * 0)
    count(g) OVER (ORDER BY id) ; count_if(b) OVER (PARTITION BY g) ; min(s) OVER (PARTITION BY g)
    max(odd) OVER () ; max(d) OVER (PARTITION BY g, b)
    sort_array(collect_list(i) OVER (PARTITION BY g))
""")
ALIKE = {
    "operators": OPERATORS,
    "numbers": NUMBERS,
    "casts": CASTS,
    "text": TEXT,
    "times": TIMES,
    "arrays": ARRAYS,
    "windows": WINDOWS,
}
FAILING = listed(r"""
    x % odd ; f / f ; floor(odd) ; ceil(odd) ; try_element_at(a, 0) ; map(1, 2, 1, 3)[1]
    map(s, 1)['abc'] ; sum(huge) OVER (PARTITION BY huge > 0)
    sum(abs(huge div 2)) OVER (ORDER BY id) ; big + 1 ; big - 1 ; huge * 2 ; -big ; abs(huge)
    y * y * y ; huge div -1 ; n / i ; x / 0 ; m / 0 ; n % i ; n div i ; pmod(n, i) ; int(huge)
    int(odd) ; int(number) ; double(s) ; boolean(s) ; date(s) ; timestamp(s) ; s = 1
    CAST(m AS decimal(3, 1)) ; wide * 1e30BD ; round(big, -1) ; a[0] ; element_at(a, 1)
    to_date(s, 'yyyy') ; timestamp_millis(huge) ; timestamp_seconds(huge) ; raise_error('no')
    t + huge * INTERVAL 1 HOUR ; pmod(-1, big)
""")
# Spark refuses some of these too.
REFUSED = listed(r"""
    +i ; 300Y ; 1.5L ; 1e999 ; 1111111111111111111111111111111111111111 ; x'4' ; x'zz'
    '\UFFFFFFFF' ; digits + digits ; i IS TRUE ; isnull(a, a) ; b AND 'true' ; i NOT IS NULL
    i IN () ; if(b, 1, 2, 3, 4) ; if(b) ; nvl(g) ; coalesce() ; greatest(i) ; greatest(digits, 2)
    typeof(i, i) ; nvl2(g, i, 0) ; floor(x, 1)
    hash() ; hash(map(1, 2)) ; string(r) ; double(t) ; CAST(m AS decimal(50, 2))
    CAST(m AS decimal(a)) ; CAST(i AS timestamp) ; CAST(s AS varchar(3)) ; CAST(a AS array<>)
    CAST(a AS map<int>) ; CAST(i AS void) ; void(i) ; try_cast('0x1p3' AS double) ; DATE 'today'
    date('epoch') ; try_cast('12:30:00' AS timestamp) ; try_cast('+2024-01-01' AS date)
    string(try_cast('202401' AS date)) ; string(try_cast('12024-01-01' AS date))
    try_cast('2024-01-01 10:00:00 PST' AS timestamp) ; length(binary(s)) ; trim('a', s)
    trim(BOTH 'a' FROM s) ; initcap(s) ; substr(binary(s), 2) ; hex(i) ; locate('b', s)
    lpad(s, 9, 'ab') ; split_part(s, ',', 0) ; concat() ; concat(binary(s), binary(s))
    concat_ws('-', words) ; concat_ws(s, 'a', 'b') ; concat_ws('-', 'a', 'b') ; concat_ws('-')
    to_json(s) ; s LIKE s ; s LIKE 'a' ESCAPE 'b' ; s LIKE ANY ('a') ; s RLIKE '\\p{L}{4}'
    s RLIKE '\\p{Greek}' ; s RLIKE '[[:alpha:]]' ; s RLIKE '[a-c&&b]' ; s RLIKE '\\Q%_\\E'
    s RLIKE 'a{,2}' ; s RLIKE '(' ; s RLIKE '(?m)^b' ; s RLIKE '\\h' ; s RLIKE '\\0141'
    s RLIKE '\\141' ; regexp_extract(s, 'b') ; regexp_replace(s, 'a*?', '-')
    regexp_replace(s, '|a', '-') ; regexp_replace(s, 'a', '\\') ; split(s, '') ; split(s, ',', 2)
    week(d) ; doy(d) ; extract(second FROM t) ; extract(dayofyear FROM d) ; date_part(s, t)
    trunc(d, 'day') ; dayname(d) ; 1 + d ; d + n ; d - d ; t - d ; date_add(d, 1.5)
    t + INTERVAL 1 DAY 2 HOURS ; t - c > INTERVAL 1 DAY ; written + INTERVAL 1 DAY ; bigint(t - c)
    CAST(INTERVAL 1 HOUR AS decimal(10, 2)) ; year(date_add(d, 100000000))
    string(date_add(d, 3000000)) ; d + INTERVAL 99999999999999999999 DAYS ; timestamp_seconds(x)
    timestamp_seconds(wide) ; unix_timestamp() ; from_utc_timestamp(t, 'Mars') ; to_timestamp(i)
    try_to_timestamp('2024-01-01', 'yyyy-MM-dd[ hh:mm a]') ; try_to_timestamp('01', '[yyyy-]MM')
    try_to_timestamp('2024112', 'yyyyMd') ; try_to_timestamp('2024', 'yyyy[')
    try_to_timestamp('2024 3 Jan', 'yyyy M MMM')
    try_to_timestamp('2024-01-01 001', 'yyyy-MM-dd[ HHH]') ; try_to_timestamp('2024 PM', 'yyyy a')
    date_format(t, 'h a') ; date_format(t, 'SSS') ; size(NULL) ; array_contains(a, '1')
    array_contains(a, NULL) ; sequence(1, i) ; map(1) ; map() ; get(map(1, 2), 1) ; r['p']
    struct() ; transform(a, (v, k) -> k) ; lag(s, 2) OVER (ORDER BY id) ; sum(m) OVER ()
    count(i, g) OVER () ; count(DISTINCT g) OVER () ; max(i) OVER (ORDER BY id)
    size(collect_set(i) OVER ()) ; avg(i) OVER () ; sum() OVER () ; count() OVER ()
    sum(i, i) OVER () ; rank(1) OVER (ORDER BY g) ; sum(i) OVER (ORDER BY id ROWS 1 PRECEDING)
    rank() OVER (ORDER BY g NULLS LAST) ; date_add(d, big) ; lead(s, 2) OVER (ORDER BY id) ; i + d
""")


def comparable(cell):
    """As text, in which NaN equals itself and the two zeros differ."""
    return repr(cell.astimezone(UTC) if getattr(cell, "tzinfo", None) else cell)


def computed(frame, expressions):
    """The type and the values of each expression."""
    selected = frame.select("id", *(f"{each} AS e{at}" for at, each in enumerate(expressions)))
    table = selected.collect()
    order = table["id"].to_numpy().argsort()
    columns = zip(expressions, selected.schema[1:], table.take(order).columns[1:], strict=True)
    return {
        each: (column.type.name, [comparable(rounded(each, cell)) for cell in cells.to_pylist()])
        for each, column, cells in columns
    }


def rounded(expression, cell):
    is_inexact = isinstance(cell, float) and re.match(r"(exp|ln|log\d*|pow(er)?)\(", expression)
    return float(f"{cell:.13g}") if is_inexact else cell


@pytest.fixture(scope="module")
def spark_4(spark):
    if spark.version < "4":
        pytest.skip("Spark 3.5 casts and rounds by other rules")
    return spark


@pytest.fixture(scope="module")
def on_spark(spark_4):
    return frame_of(spark_4.createDataFrame(TABLE, ", ".join(COLUMNS)), "test")


@pytest.fixture
def local():
    return LocalEngine().frame(TABLE)


@pytest.mark.core
@pytest.mark.parametrize("topic", ALIKE)
def test_values_and_types_are_those_of_spark(local, on_spark, topic):
    ours, theirs = (computed(frame, ALIKE[topic]) for frame in (local, on_spark))
    assert {each: (ours[each], theirs[each]) for each in ours if ours[each] != theirs[each]} == {}


@pytest.mark.parametrize("topic", ALIKE)
def test_values_do_not_depend_on_batches(local, topic):
    in_pieces = LocalEngine().frame(pa.Table.from_batches(TABLE.to_batches(3)))
    assert computed(in_pieces, ALIKE[topic]) == computed(local, ALIKE[topic])


def test_every_function_is_compared():
    text = " ".join(each for expressions in ALIKE.values() for each in expressions).lower()
    assert set(filter(str.isidentifier, FUNCTIONS)) <= set(re.findall(r"\w+", text))


@pytest.mark.core
def test_what_fails_for_a_row_fails_on_both(local, on_spark):
    for expression in FAILING:
        with pytest.raises(sparkarm.InputError):
            computed(local, [expression])
        selected = on_spark.select(f"{expression} AS e")
        selected.schema  # noqa: B018 - it is the row that fails, and not the analysis
        with pytest.raises(Exception):  # noqa: B017, PT011 - Spark has no one class for them
            selected.collect()


@pytest.mark.parametrize("expression", REFUSED)
def test_the_rest_is_refused(local, expression):
    with pytest.raises(SqlError):
        computed(local, [expression])


def kept(rows, where):
    """The ids of the rows that meet the condition."""
    with explained():
        baskets = records(sparkarm.to_baskets(rows, items_column="id", where=where))
    return sorted(int(row.items[0]) for row in baskets)


@pytest.mark.parametrize(
    "where", ["soundex(s) = 'A'", "s LIKE ANY ('a%')", "i & 1 = 1", "i > 300Y"]
)
def test_a_refusal_advises_spark(where):
    with pytest.raises(sparkarm.OptionError, match="`engine` spark"):
        kept(TABLE, where)


@pytest.mark.parametrize(
    "condition",
    [
        f"i IN ({', '.join(map(str, range(7, 5000)))})",
        " OR ".join(f"i = {n}" for n in range(7, 1500)),
        f"CASE {' '.join(f'WHEN i = {n} THEN n > 0' for n in range(7, 1500))} END",
    ],
    ids=["in", "or", "case"],
)
def test_long_conditions(local, condition):
    assert local.where(condition).count() == 3


@pytest.mark.parametrize("expression", ["(" * 500 + "i" + ")" * 500, "i" + " + i" * 2000], ids=len)
def test_deep_expressions_are_refused(local, expression):
    with pytest.raises(SqlError, match="too deeply"):
        local.select(expression)


# In each form, a capital in braces stands for any form of that kind. The first ones end a branch.
FORMS = {
    "N": (
        "i ; n ; y ; g ; x ; m ; big ; 2 ; -3 ; 0.5 ; 7L",
        "({N} + {N}) ; ({N} * {N}) ; ({N} - {N}) ; ({N} / n) ; ({N} % n) ; (int({N}) div n) ; "
        "round({N}) ; round({N}, 1) ; bround({N}) ; floor({N}) ; abs({N}) ; coalesce({N}, {N}) ; "
        "length({S}) ; hour({T}) ; dayofweek({T}) ; if({B}, {N}, {N})",
    ),
    "S": (
        "s ; r.q ; 'abc' ; 'STRASSE'",
        "upper({S}) ; lower({S}) ; trim({S}) ; left({S}, 3) ; ({S} || {S}) ; nullif({S}, '')",
    ),
    "T": (
        "t ; timestamp(d) ; TIMESTAMP '2024-03-10 07:00:00'",
        "from_utc_timestamp({T}, 'America/New_York') ; to_utc_timestamp({T}, 'Europe/Berlin') ; "
        "({T} + INTERVAL 1 DAY) ; ({T} - INTERVAL 90 MINUTES) ; date_trunc('day', {T})",
    ),
    "B": (
        "b ; i > 0 ; g IS NULL",
        "{N} > {N} ; {N} <= {N} ; {N} <=> {N} ; {N} NOT IN (1, 7, {N}) ; {S} < {S} ; "
        "{S} ILIKE '%a%' ; {T} < {T} ; ({B} AND {B}) ; ({B} OR {B}) ; NOT ({B})",
    ),
}


def composed(rng, kind, depth):
    form = rng.choice(listed(FORMS[kind][depth > 0]))
    return re.sub(r"\{(\w)\}", lambda part: composed(rng, part[1], depth - 1), form)


@pytest.mark.core
@pytest.mark.parametrize("seed", range(20))
def test_random_conditions_keep_the_same_rows(on_spark, seed):
    def outcome(rows):
        try:
            return kept(rows, where)
        except Exception as error:
            if not re.search("OVERFLOW|overflow|An expression takes", str(error)):
                raise
            return "overflow"

    where = composed(random.Random(seed), "B", 3)
    assert outcome(TABLE) == outcome(on_spark.native), where
