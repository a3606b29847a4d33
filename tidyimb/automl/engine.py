"""The "portfolio" engine: encode, race, blend and bag."""

import math
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress

import attrs
import numpy as np

from tidyimb.automl.blending import shrunken_blend
from tidyimb.automl.fitted import Bag, PortfolioFit, Standing
from tidyimb.automl.folds import FOLDS, Fold, repeated_splits
from tidyimb.automl.members import Member
from tidyimb.automl.portfolio import MEMBERS, members_for, repeats_for
from tidyimb.automl.race import Entrant, Race
from tidyimb.core.arrays import Bools
from tidyimb.core.checks import Number, OneOf, check_type
from tidyimb.core.errors import DataError, warn
from tidyimb.core.random import Stream
from tidyimb.core.text import format_list
from tidyimb.core.threads import in_threads, one_blas_thread
from tidyimb.models.engine import Arguments, Engine, Problem, setting
from tidyimb.models.out_of_bag import OutOfBag
from tidyimb.models.trees.growing import KERNELS
from tidyimb.models.trees.inputs import check_class_count
from tidyimb.numerics.encodings import Encoding
from tidyimb.recipes.steps.encode.level_effects import effect_count
from tidyimb.recipes.steps.encode.target_encoding import assign_round_robin
from tidyimb.splits.inner import inner_splits
from tidyimb.stacking.blend import Blend


class Portfolio(Engine):
    name = "portfolio"
    library = "tidyimb"
    imports = ("lightgbm", "scipy.linalg", "scipy.optimize", "scipy.special", *KERNELS)
    arguments = ("members", "repeats")
    nominal = "codes"
    missing = "allow"
    takes_raw_columns = True
    takes_weights = True
    fits_single_rows = True
    is_random = True
    releases_gil = True

    def check(self, arguments: Arguments) -> None:
        Number(at_least=1, at_most=100, whole=True).check("repeats", setting(arguments, "repeats", 1))
        names = setting(arguments, "members", list(MEMBERS))
        check_type("members", names, (list, tuple), 'a list of names, such as ["linear", "kernel"]')
        for name in names or [names]:
            OneOf(*MEMBERS).check("members", name)

    def fit(self, problem: Problem, arguments: Arguments) -> PortfolioFit:
        import scipy.linalg  # noqa: F401  (its BLAS can be limited only once it is loaded)

        deadline = time.monotonic() + setting(arguments, "time_limit", math.inf)
        check_class_count(problem)
        effort, stream = arguments["effort"], Stream(problem.seed)
        repeats = int(setting(arguments, "repeats", repeats_for(problem, effort)))
        members = members_for(problem, effort, repeats, arguments.get("members"))
        encodings = _encodings(problem, members)
        usable = [each for each in members if each.method in encodings]
        is_timed = problem.relations.times is not None
        if is_synthetic := _has_synthetic_rows(problem):
            warn(
                "auto_ml() needs no sampler. Synthetic rows resemble rows of other folds, so its blend may favour "
                "the members that overfit, and it gives no held-out scores. Use a threshold tailor instead."
            )
        with one_blas_thread():
            race = Race(problem, usable, encodings)
            race.run(repeated_splits(problem, 1 if is_timed else repeats, stream), stream, deadline)
            blend = race.blend(race.times_held > 0)
            kept = [race.running[position] for position in blend.kept]
            # In time, the folds' models have seen nothing of the latest rows.
            bags = _refits(race, kept, repeats, stream, deadline) if is_timed else _fold_fits(race, kept)
            held_out = None if is_synthetic else _held_out(race, stream)
        return PortfolioFit.of(
            _standings(race, blend),
            {each.member.method: encodings[each.member.method] for each in kept},
            bags,
            blend.without_unused(),
            problem,
            held_out,
            len(race.effects),
            race.was_cut_short,
        )


def _encodings(problem: Problem, members: Sequence[Member]) -> dict[str, Encoding]:
    """Those that give any columns."""
    methods = list(dict.fromkeys(member.method for member in members))
    found = in_threads(
        lambda each: Encoding.learn(problem.x, problem.level_counts, problem.dated, each), methods
    )
    usable: dict[str, Encoding] = {
        method: each for method, each in zip(methods, found, strict=True) if each.features or each.pooled
    }
    if not usable:
        raise DataError(
            f"Every predictor is constant, or has a level for each row: {format_list(problem.names)}."
        )
    return usable


def _has_synthetic_rows(problem: Problem) -> bool:
    """Those that differ from the row that they were made from, unlike a bootstrap's copies."""
    if (sources := problem.relations.source_row_ids) is None:
        return False
    _, firsts, positions = np.unique(sources, return_index=True, return_inverse=True)
    originals = firsts[positions]
    return not all(np.array_equal(column, column[originals], equal_nan=True) for column in problem.x.T)


def _fold_fits(race: Race, kept: Sequence[Entrant]) -> list[Bag]:
    by_member = [each.fits() for each in kept]
    return [Bag(effects, [fits[fold] for fits in by_member]) for fold, effects in enumerate(race.effects)]


def _refits(race: Race, kept: Sequence[Entrant], repeats: int, stream: Stream, deadline: float) -> list[Bag]:
    def refit() -> Bag:
        fold = Fold.of(
            race.problem, np.ones(len(race.problem.y), bool), race.encodings, stream.library_seed()
        )
        return Bag(
            fold.effects, in_threads(lambda each: race.fit(each, fold, [each.setting]).fit_at(0), kept)
        )

    return [refit() for number in range(repeats + 1) if not number or time.monotonic() < deadline]


def _held_out(race: Race, stream: Stream) -> OutOfBag:
    """Each held-out row's prediction by a blend that was fitted to other rows, of other groups."""
    problem, is_held = race.problem, race.times_held > 0
    codes = problem.codes if problem.classes else np.full(len(is_held), -1)
    # A few weights cannot remember a period, so the blend may learn from later ones.
    relations = attrs.evolve(problem.relations, times=None).take(is_held)
    values, rows = np.full(race.running[0].totals.shape[1:], np.nan), race.rows(is_held)
    splits: Iterable[tuple[Bools, Bools]] = [(everything := np.ones(len(rows.truth), bool), everything)]
    with suppress(DataError):  # only one group was held out
        splits = inner_splits(codes[is_held], relations, stream, folds=FOLDS, assign=assign_round_robin)
    for training, held in splits:
        blend = shrunken_blend(rows.where(training), race.floor)
        values[np.flatnonzero(is_held)[held]] = blend.apply(rows.where(held).predictions)
    return OutOfBag(problem.y, values, None, is_vote=False, source=_describe_folds(race))


def _describe_folds(race: Race) -> str:
    return f"in the {len(race.effects)} folds of auto_ml(), held out {race.problem.relations.describe()}"


def _standings(race: Race, blend: Blend) -> list[Standing]:
    weights, problem = dict(zip(race.running, blend.weights.tolist(), strict=True)), race.problem

    def standing(entrant: Entrant) -> Standing:
        member = entrant.member
        width = len(race.encodings[member.method].sources(effect_count(len(problem.classes))))
        spec = member.spec(problem, width, entrant.setting)
        spec = spec.set_mode("classification" if problem.classes else "regression")
        spec = spec.set_args(seed=problem.seed) if spec._backend.is_random else spec
        weight = weights.get(entrant, 0.0)
        return Standing(
            member.name, member.method, spec, member.argument, weight, entrant.loss, len(entrant.losses)
        )

    return [standing(entrant) for entrant in race.everyone if entrant.losses]
