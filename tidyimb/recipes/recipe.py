"""A recipe before training."""

from typing import TYPE_CHECKING, Any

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
from tidyimb.recipes.hints import missing_attribute, untrained_hint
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
    """Roles for the columns, and steps to apply in order.

    Start one with :func:`recipe`. Each `step_` and `check_` method returns a new recipe, and nothing is computed
    until :meth:`prep` or a workflow's `fit` trains it.

    >>> ti.recipe("Status ~ .").step_impute_mode().step_dummy(one_hot=True)
    Recipe: Status ~ .
      1. step_impute_mode(all_nominal_predictors())
      2. step_dummy(all_nominal_predictors(), one_hot=True)
    """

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
        """Append a step of your own. :func:`register_step` gives it a method instead.

        Args:
            step: An instance of a subclass of :class:`Step`. An `id` or a `seed` that is None is drawn as R draws
                it.

        Returns:
            The recipe with the step added.

        >>> class Cap(ti.Step):
        ...     pass  # a real step defines prep()
        >>> ti.recipe("Survival ~ .").add_step(Cap(columns="Age"))
        Recipe: Survival ~ .
          1. step_cap('Age')
        """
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

        Roles apply to the original columns, before any step. The roles "group" and "time" say how rows are related,
        as the arguments of :meth:`Workflow.fit` do. So does an "id" whose values repeat, which is a group.

        Args:
            columns: The columns to change, by name or with selectors.
            new_role: "predictor", "outcome", "id", "group", "time" or any name of your own. For weights, use
                :meth:`add_case_weights`.
            old_role: Change only the columns that have this role.

        Returns:
            A new recipe.

        >>> rec = ti.recipe("Survival ~ .", ti.datasets.haberman()).update_role("OpYear", new_role="context")
        >>> rec.summary().select("variable", "role").rows()
        [('Age', 'predictor'), ('OpYear', 'context'), ('AxNodes', 'predictor'), ('Survival', 'outcome')]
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

        A column holds weights from the start of the recipe, is never a predictor, and is not needed to predict. A
        mapping or scheme is computed from the rows at this point, so after a sampler it corrects only the imbalance
        that is left. One column and one scheme may be combined, and are multiplied.

        Args:
            weights: A column name, :func:`importance_weights` or :func:`frequency_weights`; a `{class: weight}`
                mapping, in which other classes get 1 and a weight can be tuned; or a scheme such as
                :func:`balanced_weights`, the default.

        Returns:
            A new recipe. The weights of a mapping or scheme appear in the training rows as `.case_weights`.

        >>> rows = ti.recipe("Survival ~ .").add_case_weights({"Died": 3}).prep(ti.datasets.haberman()).juice()
        >>> rows.select("Survival", ".case_weights").unique().sort("Survival").rows()
        [('Died', 3.0), ('Survived', 1.0)]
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
        """Train the steps in order, each on the rows as the one before left them.

        A workflow does this by itself when it is fitted, so call it to look at what the steps do.

        Args:
            training: The rows to learn from. By default, the recipe's own data.
            retain: Keep the processed training rows, for `juice` and `bake(new_data=None)`.

        Returns:
            A :class:`FittedRecipe`, whose `bake` applies the steps to other rows.

        >>> trained = ti.recipe("~ x").step_center().prep(pl.DataFrame({"x": [10, 20, 30]}))
        >>> trained.bake(pl.DataFrame({"x": [45]}))["x"].to_list()
        [25.0]
        """
        FLAG.check("retain", retain)
        refuse_placeholders(self.steps)
        frame = self._data("prep") if training is None else as_frame(training, "training")
        related_by = related_by_roles(self._roles_for(frame), frame, NOT_RELATED, mark_of(frame))
        fitted, data = train_recipe(self, RawRows(frame).related(related_by))
        return attrs.evolve(fitted, processed=data.frame) if retain else fitted

    def summary(self) -> pl.DataFrame:
        """The `variable`, `type`, `role` and `source` of each column, before any step.

        The recipe must have data. :meth:`FittedRecipe.summary` describes the columns after the steps.

        >>> ti.recipe("Survival ~ Age", ti.datasets.haberman()).summary().select("variable", "role").rows()
        [('Age', 'predictor'), ('Survival', 'outcome')]
        """
        data = self._data("summary")
        return summarise(data.schema, with_weights(self._roles(data), self.weight_column), data.columns)

    def tidy(self, number: int | None = None, id: str | None = None) -> pl.DataFrame:
        """A table of the steps, or of what one step selects.

        Args:
            number: The position of one step, from 1.
            id: In place of `number`, the step's id.

        Returns:
            For all steps, their `number`, `operation`, `type`, `trained`, `skip` and `id`. For one step, its
            selection as `terms`, and its `id`. :meth:`FittedRecipe.tidy` gives what it has learned.

        >>> rec = ti.recipe("Survival ~ .").step_log("Age").step_smote()
        >>> rec.tidy().select("number", "type", "skip").rows()
        [(1, 'log', False), (2, 'smote', True)]
        >>> rec.tidy(1)["terms"].to_list()
        ['Age']
        """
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

    if not TYPE_CHECKING:  # or type checkers would accept any attribute

        def __getattr__(self, name: str) -> Any:
            if hint := untrained_hint(name, dir(type(self))):
                raise missing_attribute(self, name, hint)
            return super().__getattr__(name)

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
    """Start a recipe, which is a list of steps that prepare the data for a model.

    Add steps with its methods, such as :meth:`Recipe.step_dummy` and :meth:`Recipe.step_smote`, and give it to
    :func:`workflow`. Each fit then trains the steps on its own training rows, so nothing leaks from held-out ones.
    To see what the steps do, use :meth:`Recipe.prep` and :meth:`FittedRecipe.bake`.

    Args:
        formula: The outcome and the predictors, as in `"y ~ ."`, `"y ~ . - id"` or `"y ~ a + b"`. A frame may come
            first instead, as in `df.pipe(recipe, "y ~ .")`. With a frame alone, give the roles with
            :meth:`Recipe.update_role`.
        data: A Polars or pandas frame, which is optional. It fixes what `.` means, lets mistakes show early, and is
            what `prep()` trains on by default.

    Returns:
        A :class:`Recipe` without steps.

    >>> ti.recipe("Survival ~ .", ti.datasets.haberman()).step_normalize().step_smote(seed=1)
    Recipe: Survival ~ .
      Columns: 3 predictors, 1 outcome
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
    """Train a recipe's steps in order. This is :meth:`Recipe.prep` as a function.

    Args:
        recipe: The recipe to train.
        training: The rows to learn from. By default, the recipe's own data.
        retain: Keep the processed training rows, for `juice` and `bake(new_data=None)`.

    Returns:
        A :class:`FittedRecipe`, for :func:`bake` and :func:`juice`.

    >>> trained = ti.prep(ti.recipe("~ x").step_center(), pl.DataFrame({"x": [10, 20, 30]}))
    >>> ti.tidy(trained, 1)["value"].to_list()
    [20.0]
    """
    return applicable(recipe, "prep").prep(training, retain=retain)
