"""A recipe before training."""

from typing import TYPE_CHECKING

import attrs
import polars as pl

from tidyimb.core.checks import FLAG, check_type, public, public_methods
from tidyimb.core.errors import ArgumentError
from tidyimb.core.placeholders import refuse_placeholders
from tidyimb.core.random import Chain, extend_chain
from tidyimb.core.saved import saved_as
from tidyimb.data.case_weights import WeightColumn
from tidyimb.data.frames import AnyFrame, as_frame, require_columns
from tidyimb.data.relations import NOT_RELATED, mark_of
from tidyimb.data.training import CASE_WEIGHTS, Roles, with_weights
from tidyimb.formula import Formula
from tidyimb.recipes.deferred import lazy_step_modules
from tidyimb.recipes.fitted import FittedRecipe, step_index, steps_table
from tidyimb.recipes.related_rows import related_by_roles
from tidyimb.recipes.roles import RoleUpdate, describe_roles, plain_formula, roles_from_formula, summarise
from tidyimb.recipes.step import Step
from tidyimb.recipes.steps.sampling.weighting import CaseWeights
from tidyimb.recipes.training import train_recipe
from tidyimb.selectors import Columns, as_selector
from tidyimb.splits.raw import RawRows
from tidyimb.verbs.functions import applicable
from tidyimb.verbs.methods import Tunable
from tidyimb.weights.schemes import Weights, WeightScheme, as_weights, refuse_second

if TYPE_CHECKING:
    from tidyimb.recipes.steps.checks import checks
    from tidyimb.recipes.steps.encode import (
        auto_encoding,
        binning,
        conversion,
        cutting,
        dummy,
        levels,
        mixed_encoding,
        recoding,
        target_encoding,
    )
    from tidyimb.recipes.steps.expand import (
        clock,
        dates,
        holidays,
        interactions,
        pca,
        polynomial,
        spline_bases,
        splines,
    )
    from tidyimb.recipes.steps.filter import collinearity, predictor_selection, removal, rows
    from tidyimb.recipes.steps.impute import bag_imputation, imputation, knn_imputation, linear_imputation
    from tidyimb.recipes.steps.mutate import mutate, transformer
    from tidyimb.recipes.steps.sampling import (
        cleaning,
        imported_sampler,
        mixed_oversampling,
        oversampling,
        smote_variants,
        thinning,
        undersampling,
    )
    from tidyimb.recipes.steps.scale import power, scaling, transforms
    from tidyimb.recipes.steps.text import term_frequencies, tokens
else:
    globals().update(lazy_step_modules())


@saved_as("recipe")
@public_methods
@attrs.frozen(repr=False)
class Recipe(Tunable):
    """Roles for the columns, and steps to apply in order. Each method returns a new recipe."""

    formula: Formula | None
    data: pl.DataFrame | None = attrs.field(default=None, eq=False)
    role_updates: tuple[RoleUpdate, ...] = ()
    weight_column: WeightColumn | None = None
    steps: tuple[Step, ...] = ()
    chain: Chain | None = attrs.field(default=None, eq=False)

    step_impute_mean = imputation.step_impute_mean
    step_impute_median = imputation.step_impute_median
    step_impute_mode = imputation.step_impute_mode
    step_indicate_na = imputation.step_indicate_na
    step_impute_knn = knn_imputation.step_impute_knn
    step_impute_linear = linear_imputation.step_impute_linear
    step_impute_bag = bag_imputation.step_impute_bag

    step_tokenize = tokens.step_tokenize
    step_stopwords = tokens.step_stopwords
    step_ngram = tokens.step_ngram
    step_tokenfilter = tokens.step_tokenfilter
    step_tf = term_frequencies.step_tf
    step_tfidf = term_frequencies.step_tfidf

    step_normalize = scaling.step_normalize
    step_center = scaling.step_center
    step_scale = scaling.step_scale
    step_range = scaling.step_range
    step_log = transforms.step_log
    step_sqrt = transforms.step_sqrt
    step_BoxCox = power.step_BoxCox
    step_YeoJohnson = power.step_YeoJohnson
    step_poly = polynomial.step_poly
    step_ns = splines.step_ns
    step_bs = spline_bases.step_bs
    step_spline_natural = spline_bases.step_spline_natural
    step_cut = cutting.step_cut
    step_discretize = binning.step_discretize
    step_interact = interactions.step_interact
    step_pca = pca.step_pca

    step_dummy = dummy.step_dummy
    step_unknown = levels.step_unknown
    step_novel = levels.step_novel
    step_other = levels.step_other
    step_relevel = levels.step_relevel
    step_integer = conversion.step_integer
    step_num2factor = conversion.step_num2factor
    step_string2factor = conversion.step_string2factor
    step_bin2factor = recoding.step_bin2factor
    step_factor2string = recoding.step_factor2string
    step_ordinalscore = recoding.step_ordinalscore
    step_lencode_glm = target_encoding.step_lencode_glm
    step_lencode_mixed = mixed_encoding.step_lencode_mixed
    step_auto_encode = auto_encoding.step_auto_encode
    step_date = dates.step_date
    step_time = clock.step_time
    step_holiday = holidays.step_holiday

    step_rm = removal.step_rm
    step_select = removal.step_select
    step_zv = removal.step_zv
    step_nzv = removal.step_nzv
    step_corr = collinearity.step_corr
    step_lincomb = collinearity.step_lincomb
    step_predictor_best = predictor_selection.step_predictor_best
    step_naomit = rows.step_naomit
    step_filter = rows.step_filter

    step_mutate = mutate.step_mutate
    step_mutate_at = recoding.step_mutate_at
    step_rename = recoding.step_rename
    step_sklearn = transformer.step_sklearn

    check_cols = checks.check_cols
    check_missing = checks.check_missing
    check_new_values = checks.check_new_values
    check_range = checks.check_range

    step_upsample = oversampling.step_upsample
    step_smote = oversampling.step_smote
    step_smotenc = mixed_oversampling.step_smotenc
    step_smoten = mixed_oversampling.step_smoten
    step_rose = mixed_oversampling.step_rose
    step_dmwr_smote = mixed_oversampling.step_dmwr_smote
    step_bsmote = smote_variants.step_bsmote
    step_adasyn = smote_variants.step_adasyn
    step_svmsmote = smote_variants.step_svmsmote
    step_kmeans_smote = smote_variants.step_kmeans_smote

    step_downsample = undersampling.step_downsample
    step_nearmiss = undersampling.step_nearmiss
    step_instance_hardness = undersampling.step_instance_hardness
    step_cnn = undersampling.step_cnn
    step_oss = undersampling.step_oss
    step_tomek = cleaning.step_tomek
    step_enn = cleaning.step_enn
    step_ncl = cleaning.step_ncl
    step_smote_enn = cleaning.step_smote_enn
    step_smote_tomek = cleaning.step_smote_tomek
    step_sampler = imported_sampler.step_sampler
    step_thin = thinning.step_thin

    def __attrs_post_init__(self) -> None:
        if self.data is not None:
            self._roles(self.data)  # a misspelt column fails on the line that has it

    def add_step(self, step: Step) -> "Recipe":
        """Append a step, such as one of your own. An `id` or a `seed` that is None is drawn as R draws it."""
        check_type("step", step, Step, "an instance of a Step subclass")
        if step.id is not None and step.id in [other.id for other in self.steps]:
            raise ArgumentError(f"The recipe already has a step with the id {step.id!r}.")
        chain = extend_chain(self, seed=getattr(step, "seed", 0) is None, id=step.id is None)
        steps, count = (*self.steps, step), len(chain.drawn)
        redrawn = (_with_draws(each, *drawn) for each, drawn in zip(steps[-count:], chain.drawn, strict=True))
        return attrs.evolve(self, steps=(*steps[:-count], *redrawn), chain=chain)

    def update_role(
        self, *columns: Columns, new_role: str = "predictor", old_role: str | None = None
    ) -> "Recipe":
        """Give columns another role, such as "id": they then stay in the data but out of the model.

        Roles apply to the original columns, before any step. `old_role` limits the change to columns that
        have that role.

        The roles "group" and "time" say how rows are related, as the arguments of :meth:`Workflow.fit` do. So does
        an "id" whose values repeat, which is a group.
        """
        check_type("new_role", new_role, str, "text")
        if new_role == CASE_WEIGHTS or not columns:
            raise ArgumentError(
                "Name the columns whose role should change. For weights, use add_case_weights()."
            )
        return attrs.evolve(
            self, role_updates=(*self.role_updates, RoleUpdate(as_selector(columns), new_role, old_role))
        )

    def add_case_weights(self, weights: Weights = None) -> "Recipe":
        """Weigh the training rows. The default gives each class the same total weight.

        `weights` is a column name, `importance_weights(name)`, `frequency_weights(name)`, a
        `{class: weight}` mapping (other classes get 1), or a scheme such as `balanced_weights()`.

        A column holds weights from the start of the recipe, is never a predictor, and is not needed to
        predict. A mapping or scheme is computed from the rows at this point, so after a sampler it corrects
        only the imbalance that is left. One column and one scheme may be combined, and are multiplied.
        """
        added = as_weights(weights)
        if isinstance(added, WeightColumn):
            refuse_second(self.weight_column, added)
            if self.data is not None:
                require_columns(self.data.columns, [added.column])
            return attrs.evolve(self, weight_column=added)
        refuse_second(self._weight_scheme, added)
        return self.add_step(CaseWeights(scheme=added))

    def prep(self, training: "AnyFrame | None" = None, *, retain: bool = True) -> FittedRecipe:
        """Train the steps in order, on `training` or else on the recipe's data.

        With `retain`, the result keeps the processed training rows for `juice` and `bake(new_data=None)`.
        """
        FLAG.check("retain", retain)
        refuse_placeholders(self.steps)
        frame = self._data("prep") if training is None else as_frame(training, "training")
        related_by = related_by_roles(self._roles_for(frame), frame, NOT_RELATED, mark_of(frame))
        fitted, data = train_recipe(self, RawRows(frame).related(related_by))
        return attrs.evolve(fitted, processed=data.frame) if retain else fitted

    def summary(self) -> pl.DataFrame:
        """The `variable`, `type`, `role` and `source` of each column, before any step."""
        data = self._data("summary")
        return summarise(data.schema, with_weights(self._roles(data), self.weight_column), data.columns)

    def tidy(self, number: int | None = None, id: str | None = None) -> pl.DataFrame:
        """A table of the steps; or the selection of one step, chosen by its `number` (from 1) or `id`."""
        if number is None and id is None:
            return steps_table(self.steps, trained=False)
        step = self.steps[step_index(self.steps, number, id)]
        return step.tidy().with_columns(id=pl.lit(step.id))

    @property
    def _weight_scheme(self) -> WeightScheme | None:
        return next((step.scheme for step in self.steps if isinstance(step, CaseWeights)), None)

    def _roles(self, frame: pl.DataFrame) -> Roles:
        roles: Roles = dict(roles_from_formula(self.formula, tuple(frame.columns)))
        for update in self.role_updates:
            roles = update.apply(frame.schema, roles)
        return roles

    def _roles_for(self, frame: pl.DataFrame) -> Roles:
        """In a fit to `frame`. The recipe's own data, if it has any, decide what `.` means."""
        return self._roles(frame if self.data is None else self.data)

    def _without_rows(self) -> "Recipe":
        """The same recipe with only the column names and types of its data."""
        return attrs.evolve(self, data=None if self.data is None else self.data.schema.to_frame(), chain=None)

    def _data(self, verb: str) -> pl.DataFrame:
        if self.data is None:
            raise ArgumentError(f"{verb}() needs data. Pass them to recipe(), or to prep().")
        return self.data

    def __repr__(self) -> str:
        lines = ["Recipe" if self.formula is None else f"Recipe: {self.formula}"]
        if self.data is not None:
            lines.append(
                f"  Columns: {describe_roles(with_weights(self._roles(self.data), self.weight_column))}"
            )
        else:
            lines += [f"  Role {update.new_role!r}: {update.columns!r}" for update in self.role_updates]
        if self.weight_column is not None:
            lines.append(f"  Case weights: {self.weight_column!r}")
        return "\n".join(
            lines + [f"  {number}. {step.describe()}" for number, step in enumerate(self.steps, 1)]
        )


def _with_draws(step: Step, seed: int | None, suffix: str | None) -> Step:
    drawn = {"seed": seed, "id": suffix and f"{step.type}_{suffix}"}
    return attrs.evolve(step, **{name: value for name, value in drawn.items() if value is not None})  # type: ignore[arg-type]


@public
def recipe(formula: "str | AnyFrame | None" = None, data: "AnyFrame | str | None" = None) -> Recipe:
    """Start a recipe. The formula gives the outcome and the predictors: `"y ~ ."`, `"y ~ . - id"`, `"y ~ a + b"`.

    `data` is optional. It fixes what `.` means, lets mistakes show early, and is what `prep()` trains on by
    default. The frame may come first, as in `df.pipe(recipe, "y ~ .")`; with a frame alone, give the roles
    with `update_role`.

    >>> ti.recipe("Survival ~ .", ti.datasets.haberman()).step_normalize().step_smote(seed=1)
    Recipe: Survival ~ .
      Columns: 3 predictor, 1 outcome
      1. step_normalize(all_numeric_predictors(), na_rm=True)
      2. step_smote(all_outcomes(), seed=1, over_ratio=1, neighbors=5)
    """
    if not isinstance(formula, str) and isinstance(data, str | None):
        formula, data = data, formula
    if formula is None and data is None:
        raise ArgumentError('A recipe needs a formula such as "y ~ .", or a frame.')
    check_type("formula", formula, (str, type(None)), 'text such as "y ~ ."')
    parsed = plain_formula(formula) if isinstance(formula, str) else None
    return Recipe(parsed, None if data is None else as_frame(data))


@public
def prep(recipe: Recipe, training: "AnyFrame | None" = None, *, retain: bool = True) -> FittedRecipe:
    """Train a recipe: see :meth:`Recipe.prep`."""
    return applicable(recipe, "prep").prep(training, retain=retain)
