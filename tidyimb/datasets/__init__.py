"""Small data sets that come with the package. CREDITS.md, beside this file, gives sources and licences."""

from pathlib import Path

import polars as pl

from tidyimb.datasets.r_packages import from_r
from tidyimb.datasets.simulation import simulate_imbalanced
from tidyimb.datasets.stroke import simulate_stroke

__all__ = [
    "credit_data",
    "from_r",
    "haberman",
    "hpc_data",
    "lending_club",
    "simulate_imbalanced",
    "simulate_stroke",
    "titanic",
    "two_class_dat",
]

_FOLDER = Path(__file__).parent


def haberman() -> pl.DataFrame:
    """Five-year survival of 306 patients after breast cancer surgery in Chicago, 1958 to 1970.

    The columns are `Age`, `OpYear` (the year of the operation, less 1900), `AxNodes` (positive axillary
    nodes) and the outcome `Survival`: 81 "Died", the event, and 225 "Survived".

    From Haberman (1976), through the UCI Machine Learning Repository, under CC BY 4.0.

    >>> ti.datasets.haberman()["Survival"].value_counts(sort=True).rows()
    [('Survived', 225), ('Died', 81)]
    """
    return pl.read_csv(_FOLDER / "haberman.csv", schema_overrides={"Survival": pl.Enum(["Died", "Survived"])})


def titanic() -> pl.DataFrame:
    """The 1,309 passengers of the Titanic, without the crew.

    The columns are `pclass`, `survived`, `sex`, `age` (missing for 263), `sibsp` (siblings and spouses aboard)
    and `parch` (parents and children aboard). The outcome `survived` has 809 "died" and 500 "survived". As in R,
    the first level and so the event is "died", the majority: pass `event="survived"` for the rarer class.

    This is `Titanicp` from the R package vcdExtra (GPL 2 or later), which derives from `titanic3`. Data obtained
    from http://hbiostat.org/data courtesy of the Vanderbilt University Department of Biostatistics.

    >>> ti.datasets.titanic()["survived"].value_counts(sort=True).rows()
    [('died', 809), ('survived', 500)]
    """
    return pl.read_parquet(_FOLDER / "titanic.parquet")


def credit_data() -> pl.DataFrame:
    """The credit standing of 4,454 loan applicants, with 13 predictors.

    The outcome `Status` has 1,254 "bad", the rarer class and the event, and 3,200 "good". `Home`, `Marital`,
    `Job`, `Income`, `Assets` and `Debt` have missing values.

    From Lluís Belanche Muñoz by way of Gaston Sanchez, through the R package modeldata (MIT).

    >>> ti.datasets.credit_data()["Status"].value_counts(sort=True).rows()
    [('good', 3200), ('bad', 1254)]
    """
    return pl.read_parquet(_FOLDER / "credit_data.parquet")


def lending_club() -> pl.DataFrame:
    """9,857 loans from the first quarter of 2016, with 22 predictors.

    The outcome `Class` has 517 "bad" (charged off, in default or late), the rare class and the event, and 9,340
    "good". `sub_grade` and `addr_state` have 35 and 50 levels, some of them with few rows.

    From Lending Club, through the R package modeldata (MIT).

    >>> ti.datasets.lending_club()["Class"].value_counts(sort=True).rows()
    [('good', 9340), ('bad', 517)]
    """
    return pl.read_parquet(_FOLDER / "lending_club.parquet")


def hpc_data() -> pl.DataFrame:
    """The running times of 4,331 jobs on a computing cluster, in four classes, with 7 predictors.

    The outcome `class` has 2,211 "VF" (very fast), 1,347 "F" (fast), 514 "M" (moderate) and 259 "L" (long). As in
    R, the first level and so the event is "VF", the majority: pass `event="L"` for the rarest class.

    From Kuhn and Johnson (2013), Applied Predictive Modeling, through the R package modeldata (MIT).

    >>> ti.datasets.hpc_data()["class"].value_counts(sort=True).rows()
    [('VF', 2211), ('F', 1347), ('M', 514), ('L', 259)]
    """
    return pl.read_parquet(_FOLDER / "hpc_data.parquet")


def two_class_dat() -> pl.DataFrame:
    """791 artificial rows with the predictors `A` and `B`, in two classes of nearly equal size.

    The outcome `Class` has 437 "Class1" and 354 "Class2". As in R, the first level and so the event is "Class1",
    the majority: pass `event="Class2"` for the rarer class.

    From the R package modeldata (MIT).

    >>> ti.datasets.two_class_dat()["Class"].value_counts(sort=True).rows()
    [('Class1', 437), ('Class2', 354)]
    """
    return pl.read_parquet(_FOLDER / "two_class_dat.parquet")
