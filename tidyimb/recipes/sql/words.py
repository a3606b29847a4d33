"""The words that Polars may see unquoted in a SQL expression.

None of them reads a file or can start a query. Add a word only if that stays true.
"""

_NUMBER_FUNCTIONS = """
    abs acos acosd asin asind atan atan2 atan2d atand bit_and bit_count bit_not bit_or bit_xor bitand
    bitcount bitnot bitor bitxor cbrt ceil ceiling cos cosd cot cotd degrees div erf erfc exp floor ln log
    log10 log1p log2 mod pi pow power radians random round sign sin sind sqrt tan tand trunc truncate
"""
_TEXT_FUNCTIONS = """
    bit_length char_length character_length chr concat concat_ws ends_with format initcap json_extract_path
    json_extract_path_text left length lower lpad ltrim normalize octet_length position printf
    regexp_extract regexp_like regexp_matches regexp_replace regexp_substr replace reverse right rpad rtrim
    split_part starts_with string_to_array strpos substr substring trim upper
"""
_DATE_FUNCTIONS = """
    current_date current_time current_timestamp date date_diff date_part date_trunc datediff datetime day
    dayofmonth dayofweek dayofyear extract hour localtime localtimestamp make_date minute month now quarter
    second strftime strptime time timestamp to_char to_date to_timestamp try_strptime week year
"""
_LIST_FUNCTIONS = """
    apply array_apply array_contains array_dot_product array_filter array_get array_inner_product
    array_length array_lower array_mean array_reverse array_sum array_to_string array_transform array_unique
    array_upper cardinality generate_series list_apply list_filter list_transform range unnest
"""
_OTHER_FUNCTIONS = """
    cast coalesce columns greatest if ifnull least nullif safe_cast try_cast typeof
"""
_FUNCTIONS_ACROSS_ROWS = """
    any_value approx_count_distinct approx_quantile arg_max arg_min array_agg avg bool_and bool_or corr
    count countif covar covar_pop covar_samp cume_dist dense_rank every first first_value group_concat lag
    last last_value lead listagg max max_by median min min_by nth_value ntile percent_rank percentile_cont
    percentile_disc quantile_cont quantile_disc rank row_number stddev stddev_samp stdev stdev_samp
    string_agg sum total var var_samp variance
"""
_KEYWORDS = """
    all and any array as at between both case distinct else end escape false for ilike in interval is lambda
    leading like nfc nfd nfkc nfkd not null or regexp rlike similar some then to trailing true unknown when
    without xor zone
"""
_WINDOW_KEYWORDS = """
    asc by current desc filter following group groups ignore limit nulls order over partition preceding
    respect row rows unbounded where within
"""
_TYPES = """
    bigdecimal bigint binary blob bool boolean bytea bytes char character clob datetime64 dec decimal double
    float float32 float4 float64 float8 hugeint int int1 int128 int16 int2 int32 int4 int64 int8 integer
    json mediumint numeric precision real signed smallint string struct text timestamptz tinyint ubigint
    uhugeint uint uint1 uint16 uint2 uint32 uint4 uint64 uint8 uinteger unsigned usmallint utinyint uuid
    varbinary varchar varying
"""
_DATE_PARTS = """
    century days decade dow doy epoch hours isodow isoweek isoyear microsecond microseconds millenium
    millennium millisecond milliseconds minutes months nanosecond nanoseconds seconds timezone weeks years
"""

FUNCTIONS = frozenset(
    f"{_NUMBER_FUNCTIONS} {_TEXT_FUNCTIONS} {_DATE_FUNCTIONS} {_LIST_FUNCTIONS} {_OTHER_FUNCTIONS} "
    f"{_FUNCTIONS_ACROSS_ROWS}".split()
)
KEYWORDS = frozenset(f"{_KEYWORDS} {_WINDOW_KEYWORDS}".split())
KNOWN_WORDS = FUNCTIONS | KEYWORDS | frozenset(f"{_TYPES} {_DATE_PARTS}".split())
