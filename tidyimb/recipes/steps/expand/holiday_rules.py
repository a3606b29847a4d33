"""The day on which each holiday falls in a year. The names are those of R's timeDate package."""

import re
from collections.abc import Callable, Mapping
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from tidyimb.core.arrays import Ints
from tidyimb.core.checks import check_type, public
from tidyimb.core.errors import ArgumentError

Days: TypeAlias = NDArray[np.datetime64]
Rule: TypeAlias = Callable[[Ints], Days]  # from years to the holiday's dates in them

_TROPICAL_YEAR = 365.24219


def _fixed(month: int, day: int) -> Rule:
    return lambda years: (12 * (years - 1970) + month - 1).astype("M8[M]").astype("M8[D]") + (day - 1)


def _first(weekday: str, month: int, day: int) -> Rule:
    """The first such weekday on or after a date. So the third Monday of a month is the first from its 15th."""
    return lambda years: np.busday_offset(_fixed(month, day)(years), 0, roll="forward", weekmask=weekday)


def _easter(days_later: int) -> Rule:
    """Easter is the Sunday after the full moon of the Gregorian tables that falls on or after 21 March."""

    def rule(years: Ints) -> Days:
        cycle, century = years % 19, years // 100
        moon = (19 * cycle + 15 + century - century // 4 - (8 * century + 13) // 25) % 30
        moon -= (moon == 29) | ((moon == 28) & (cycle > 10))
        return np.busday_offset(_fixed(3, 22)(years) + moon, 0, roll="forward", weekmask="Sun") + days_later

    return rule


def _equinox(day_of_1980: float) -> Rule:
    """From its mean time in Japan, in days since the start of 1980."""
    start = np.datetime64("1980-01-01")
    return lambda years: start + np.floor(day_of_1980 + _TROPICAL_YEAR * (years - 1980)).astype(np.int64)


def _dates(*dates: str) -> Rule:
    days = np.array(dates, "M8[D]")
    return lambda years: days[np.isin(years_of(days), years)]


def _since(rules: Mapping[int, Rule]) -> Rule:
    """Each rule holds from its year until that of the next."""

    def rule(years: Ints) -> Days:
        period = np.searchsorted(list(rules), years, side="right") - 1
        return np.concatenate([each(years[period == index]) for index, each in enumerate(rules.values())])

    return rule


def _moved(usual: Rule, *dates: str) -> Rule:
    """In the years of these dates, they replace the usual ones."""
    special = years_of(np.array(dates, "M8[D]"))
    return lambda years: np.concatenate([usual(np.setdiff1d(years, special)), _dates(*dates)(years)])


def years_of(days: Days) -> Ints:
    return days.astype("M8[Y]").astype(np.int64) + 1970


_ALWAYS = -(2**31)
# Names that share a rule share a line.
_TABLE: Mapping[str, Rule] = {
    "NewYearsDay SolemnityOfMary USNewYearsDay JPNewYearsDay JPGantan": _fixed(1, 1),
    "CHBerchtoldsDay JPBankHolidayJan2": _fixed(1, 2),
    "JPBankHolidayJan3": _fixed(1, 3),
    "Epiphany ITEpiphany": _fixed(1, 6),
    "USInaugurationDay": _fixed(1, 20),
    "PresentationOfLord": _fixed(2, 2),
    "JPNatFoundationDay JPKenkokuKinenNoHi": _fixed(2, 11),
    "USLincolnsBirthday": _fixed(2, 12),
    "USWashingtonsBirthday": _fixed(2, 22),
    "InternationalWomensDay": _fixed(3, 8),
    "Annunciation": _fixed(3, 25),
    "ITLiberationDay": _fixed(4, 25),
    "LaborDay": _fixed(5, 1),
    "JPConstitutionDay JPKenpouKinenBi": _fixed(5, 3),
    "JPNationHoliday JPKokuminNoKyujitu": _fixed(5, 4),
    "JPChildrensDay JPKodomoNoHi": _fixed(5, 5),
    "FRFetDeLaVictoire1945": _fixed(5, 8),
    "USDecorationMemorialDay": _fixed(5, 30),
    "CACanadaDay": _fixed(7, 1),
    "USIndependenceDay": _fixed(7, 4),
    "FRBastilleDay": _fixed(7, 14),
    "CHConfederationDay": _fixed(8, 1),
    "TransfigurationOfLord": _fixed(8, 6),
    "AssumptionOfMary FRAssumptionVirginMary ITAssumptionOfVirginMary": _fixed(8, 15),
    "BirthOfVirginMary": _fixed(9, 8),
    "CelebrationOfHolyCross": _fixed(9, 14),
    "MassOfArchangels": _fixed(9, 29),
    "DEGermanUnity": _fixed(10, 3),
    "AllSaints FRAllSaints ITAllSaints": _fixed(11, 1),
    "AllSouls": _fixed(11, 2),
    "JPNationalCultureDay JPBunkaNoHi": _fixed(11, 3),
    "CaRemembranceDay FRArmisticeDay USVeteransDay": _fixed(11, 11),
    "JPThanksgivingDay JPKinrouKanshaNoHi": _fixed(11, 23),
    "ITStAmrose": _fixed(12, 7),
    "ITImmaculateConception": _fixed(12, 8),
    "ChristmasEve DEChristmasEve": _fixed(12, 24),
    "ChristmasDay USChristmasDay": _fixed(12, 25),
    "BoxingDay": _fixed(12, 26),
    "DENewYearsEve JPBankHolidayDec31": _fixed(12, 31),
    # On a day of the week
    "JPComingOfAgeDay JPSeijinNoHi": _first("Mon", 1, 8),
    "USMLKingsBirthday": _first("Mon", 1, 15),
    "USPresidentsDay": _first("Mon", 2, 15),
    "USCPulaskisBirthday": _first("Mon", 3, 1),
    "CHSechselaeuten": _first("Mon", 4, 15),
    "CAVictoriaDay": _first("Mon", 5, 18),
    "USMemorialDay": _first("Mon", 5, 25),
    "CACivicProvincialHoliday": _first("Mon", 8, 1),
    "CALabourDay USLaborDay": _first("Mon", 9, 1),
    "CHKnabenschiessen": _first("Mon", 9, 8),
    "CAThanksgivingDay USColumbusDay": _first("Mon", 10, 8),
    "USElectionDay": _first("Tue", 11, 2),
    "ChristTheKing": _first("Sun", 11, 20),
    "USThanksgivingDay": _first("Thu", 11, 22),
    "Advent1st": _first("Sun", 11, 27),
    "Advent2nd": _first("Sun", 12, 4),
    "Advent3rd": _first("Sun", 12, 11),
    "Advent4th": _first("Sun", 12, 18),
    # By the moon and the sun
    "Septuagesima": _easter(-63),
    "Quinquagesima": _easter(-49),
    "AshWednesday": _easter(-46),
    "PalmSunday": _easter(-7),
    "GoodFriday USGoodFriday": _easter(-2),
    "Easter EasterSunday": _easter(0),
    "EasterMonday": _easter(1),
    "RogationSunday": _easter(35),
    "Ascension CHAscension DEAscension FRAscension": _easter(39),
    "Pentecost": _easter(49),
    "PentecostMonday": _easter(50),
    "TrinitySunday": _easter(56),
    "CorpusChristi DECorpusChristi": _easter(60),
    "JPVernalEquinox": _equinox(79.8435),
    "JPAutumnalEquinox JPShuubunNoHi": _equinox(266.2488),
    # With a history
    "CAFamilyDay": _since({2008: _first("Mon", 2, 15)}),
    "USJuneteenthNationalIndependenceDay": _since({2021: _fixed(6, 19)}),
    "GBEarlyMayBankHoliday": _moved(_since({1978: _first("Mon", 5, 1)}), "1995-05-08", "2020-05-08"),
    "GBSpringBankHoliday": _moved(
        _since({1871: _easter(50), 1965: _first("Mon", 5, 25)}), "2002-06-03", "2012-06-04", "2022-06-02"
    ),
    "GBSummerBankHoliday": _moved(
        _since({1871: _first("Mon", 8, 1), 1965: _first("Mon", 8, 25)}), "1968-09-02", "1969-09-01"
    ),
    "specialHolidayGB": _dates(
        *("1981-07-29", "1999-12-31", "2002-06-04", "2011-04-29"),
        *("2012-06-05", "2022-06-03", "2022-09-19", "2023-05-08"),
    ),
    "JPEmperorsBirthday JPTennouTanjyouBi": _since(
        {1927: _fixed(4, 29), 1989: _fixed(12, 23), 2019: _dates(), 2020: _fixed(2, 23)}
    ),
    "JPGreeneryDay JPMidoriNoHi": _since({_ALWAYS: _fixed(4, 29), 2007: _fixed(5, 4)}),
    "JPMarineDay JPUmiNoHi": _moved(
        _since({1996: _fixed(7, 20), 2003: _first("Mon", 7, 15)}), "2020-07-23", "2021-07-22"
    ),
    "JPMountainDay": _moved(_since({2016: _fixed(8, 11)}), "2020-08-10", "2021-08-09"),
    "JPRespectForTheAgedDay JPKeirouNoHi": _since({1966: _fixed(9, 15), 2003: _first("Mon", 9, 15)}),
    "JPHealthandSportsDay JPTaiikuNoHi": _moved(
        _since({_ALWAYS: _first("Mon", 10, 8), 1966: _fixed(10, 10), 2000: _first("Mon", 10, 8)}),
        *("2020-07-24", "2021-07-23"),
    ),
}
RULES: Mapping[str, Rule] = {name: rule for names, rule in _TABLE.items() for name in names.split()}


@public
def list_holidays(pattern: str = ".*") -> list[str]:
    """The names of the holidays that :meth:`Recipe.step_holiday` knows, as R's `timeDate::listHolidays` gives them.

    Args:
        pattern: A regular expression that a name must contain, in which case matters. The holidays of a country
            start with its code: CA, CH, DE, FR, GB, IT, JP or US.

    Returns:
        The names, sorted with capitals first.

    >>> ti.list_holidays("^GB")
    ['GBEarlyMayBankHoliday', 'GBSpringBankHoliday', 'GBSummerBankHoliday']
    """
    check_type("pattern", pattern, str, "text")
    try:
        names = sorted(filter(re.compile(pattern).search, RULES))
    except re.error as error:
        raise ArgumentError(f"{pattern!r} is not a valid regular expression: {error}.") from error
    return names
