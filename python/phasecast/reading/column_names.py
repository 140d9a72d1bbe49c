"""What a column's name says of it."""

import functools
import re

_DATE = r"date|datum|fecha|yyyymm\w*"
# The first must begin a name, and the second may stand anywhere in it.
_TIME = r"t|ds|elapsed|epoch|zeit|temps|tiempo|tempo|tijd|tid|x value|x axis|m?jd"
_TIME_ANYWHERE = rf"time|timestamp|stamp|datetime|unix|{_DATE}"
_TIME_UNIT = r"year|yr|month|week|day|hour|hr|minute|second|sec|milli|millisecond|msec|micro|microsecond"
_COUNTER = r"index|idx|step|sample|sequence|seq|record|recno|row|frame|scan|iter|iteration|obs|counter|nr|no|num|id"
_RUN = (
    r"run|set|trial|replicate|rep|experiment|series|id|unique|station|stn|site|subject|patient|participant"
    r"|location|batch|shot|sweep|episode|trajectory|realisation|realization|member|group"
)
_ID_WORD = r"id|no|nr|num|number|code|name|key"
# The parts of a date, from the coarsest. "mm" may be either of two.
DATE_PARTS = {
    "year": r"year|yr|yy|yyyy|jahr|año|ano|année|annee",
    "quarter": r"quarter|qtr",
    "month": r"month|mon|mo|mth|mm|mn|monat|mes|mois|seas",
    "week": r"week|wk",
    "day of year": r"do ?y|day ?of ?year|[jy]day|julian(?: ?day)?",
    "day": r"day|dd|dy|da|tag|d[ií]a|jour",
    "hour": r"hour|hours|hour ending|he|hh|hr|hrs|hhmm|hrmn|stunde|hora|heure",
    "minute": r"minute|minutes|min|mm|mn|mi",
    "second": r"second|seconds|sec|ss",
    "millisecond": r"milliseconds?|msec|ms|millitm",
}
_OTHER_PARTS = r"week ?day|day ?of ?week|dow|season|semester|half|period|shift|slot"
_UNIT_SYMBOL = re.compile(
    r"[(\[].*[)\]]|[-%]|°.?|[pnuµμmkM]?(?:s|V|A|W|Hz|Pa|N|g|m|K|T|l|Ω)|C|F|h|min|sec|dB\w*|rpm|bar|ppm|psi|\w+/\w+"
    r"|(?i:seconds?|volts?|amp(?:ere)?s?|deg(?:rees?)? ?[CFT]?|counts?|units?|avg|smp|h*:?mm:ss.*)|\d+[sdn]"
)


@functools.lru_cache(maxsize=1024)
def _words(name: str) -> str:
    """In lower case and without a unit in brackets, so that "timeStamp_UTC [s]" is "time stamp utc"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r"(?<=.)[(\[].*", "", name))
    return " ".join(re.findall(r"[^\W_]+", spaced)).lower()


def names_time(name: str) -> bool:
    """Whether it says "time" or the like, rather than only a unit of time."""
    if re.match(r"T(?![^\W_])", name):
        # As a rule this is a temperature.
        return bool(re.fullmatch(r"T\W+[mµun]?s(?:ec)?\W*", name))
    return bool(
        re.search(
            rf"^(?:{_TIME}|{_TIME_ANYWHERE})s?\b|\b(?:{_TIME_ANYWHERE})\b",
            _words(name.rpartition("/")[2] if name.endswith("/t") else name),
        )
    )


def names_clock(name: str) -> bool:
    return names_time(name) or bool(re.match(rf"(?:(?:{_TIME_UNIT})s?\b|ms$|us$)", _words(name)))


def names_date(name: str) -> bool:
    return bool(re.search(rf"\b(?:{_DATE}|ds|day|month)\b", _words(name)))


def names_counter(name: str) -> bool:
    return bool(
        re.fullmatch(rf"(?:{_COUNTER})s?(?: (?:{_ID_WORD}|index|count))?|unnamed \d+(?: \d+)?|level 0", _words(name))
    )


def names_run(name: str) -> bool:
    return bool(re.fullmatch(rf"(?:{_RUN})(?: ?(?:{_ID_WORD}))?|\w+ id", _words(name)))


def names_device(name: str) -> bool:
    """Such a column is a label if it holds text, but numbers there may be what the device measured."""
    return bool(re.fullmatch(r"(?:sensor|device|probe|channel|node|tag)(?: name)?", _words(name)))


def names_label(name: str) -> bool:
    """Whether a number that never changes there says where or what, rather than how much."""
    return names_run(name) or bool(re.fullmatch(rf".* (?:{_ID_WORD})|lat(?:itude)?|long?(?:itude)?", _words(name)))


def names_part(name: str, part: str) -> bool:
    return bool(re.fullmatch(DATE_PARTS[part], _words(name)))


def names_any_part(name: str) -> bool:
    """Whether it is, in full, the name of some division of the calendar or the day."""
    words = _words(name)
    return bool(re.fullmatch("|".join([*DATE_PARTS.values(), _OTHER_PARTS]), words)) and words not in ("mm", "min")


def names_remark(name: str) -> bool:
    return bool(re.fullmatch(r"(?:comment|remark|note|event|marker|annotation)s?", _words(name)))


def names_summary(cell: str) -> bool:
    return bool(
        re.fullmatch(
            r"(?:grand |sub)?totals?|sum|summe|gesamt|mean|average|avg|median|min(?:imum)?|max(?:imum)?|count"
            r"|std ?(?:dev)?|st ?dev|sd|standard deviation",
            re.sub(r"^\d+ | \d+$", "", _words(cell)),
        )
    )


def is_unit(cell: str) -> bool:
    return bool(_UNIT_SYMBOL.fullmatch(cell))
