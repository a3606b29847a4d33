"""What R's functions do, judged by name: draw a plot, describe data, take random numbers or change the session."""

import re

import tidyimb as ti
from tidyimb.port.arguments import RULES, STATEMENT_RULES
from tidyimb.port.runtime.vectors.distributions import DRAWS

_PLOTS = re.compile(
    r"(geom|stat|scale|coord|facet|theme|element|position|guide|gf|fviz|plot|cal_plot|annotation)_\w+"
    r"|gg(?!plot_build)\w+|\w*[pP]lot(_ly|\.\w+)?|(plot|chart|pairs)\.\w+"
    r"|aes(_string)?|annotate|arrow|expand_limits|guides|labs|lims|theme|[xy]lab|[xy]lim|vip|prp|unit|margin"
    r"|hist|pairs|image|contour|persp|pie|curve|heatmap|pheatmap|abline|lines|points|segments|arrows|polygon"
    r"|rect|text|mtext|legend|title|axis|box|grid|rug|qqnorm|qqline|stripchart|dotchart|layout|config"
    r"|add_(trace|surface|markers|lines)|grid\.arrange|arrangeGrob|wrap_plots|leaflet|visuali[sz]e|shade_\w+|mosaic|aggr|missmap|md\.pattern|vis_\w+|corrgram"
    r"|(binary|multi)_visualiseR|png|jpeg|pdf|svg|countdown|include_graphics|grViz|wordcloud2?|anim_save|animate"
    r"|\w*(Palette|_pal)|brewer\.pal|rainbow|rgb|gr[ae]y|viridis|magma|plasma|inferno|cividis|scico|(hcl|heat|terrain|topo)\.colors"
)
_DESCRIBES = re.compile(
    r"class|typeof|str|summary|skim\w*|glimpse|describe\w*|favstats|cor|correlate|cor_pmat|vif|rpart\.rules"
    r"|kable\w*|kbl|gt|datatable|pander|flextable|reactable|paged_table|stargazer|modelsummary|tbl_\w+"
    r"|(tab|fmt|cols|opt|adorn)_\w+|(row|column)_spec|scroll_box|Sys\.time|proc\.time"
    r"|confusionMatrix|(binary|multi)_class_cm|CrossTable|\w+\.test|(t|chisq|prop)_test|check_(model|collinearity|normality)|introduce"
    r"|miss_(var|case)_\w+|dfSummary|object\.size|obj_size|show_model_info|tunable|tune_args|use_(glmnet|xgboost|kknn|ranger)"
    r"|tic\.log|varImp|importance|printcp|describeBy|UncertCoef|CramerV|assocstats|modeltime_accuracy"
)
# They send a finished model or a page elsewhere, and nothing comes back but through a call that is marked itself.
_PUBLISHES = re.compile(
    r"vetiver_\w+|board_\w+|pin_(write|versions|meta|list)|pr|pr_(run|set_\w+)|write_bib|shinyApp|runApp"
    r"|(fluid|navbar|dashboard)Page|deployApp"
)
# Besides the runtime's draws, and the functions that are not known.
_GIVES_RANDOM_VALUES = re.compile(
    r"sample\w*|sample\.int|slice_sample|jitter|(group_)?(initial_|validation_)+split|(group_)?(vfold|mc|nested)_cv"
    r"|bootstraps|generate|grid_(random|latin_hypercube|max_entropy)|kmeans|createDataPartition|rep_sample_n"
)
_SAMPLERS = re.compile(r"step_(upsample|downsample|smote|smotenc|bsmote|adasyn|rose)")
_IS_RANDOM = re.compile(
    r"geom_(jitter|sina|\w+_repel)|gf_jitter|position_jitter\w*|\w+_(split|cv)"
    r"|fit(_\w+)?|last_fit|tune_\w+|workflow_map|step_\w+|prep|bake|train|vi_permute"
)
_CHANGES_SESSION = re.compile(
    r"<<-|:=|assign|attach|detach|eval|do\.call|list2env|load|data|source|setwd|options|Sys\.set\w+|set\.seed"
    r"|RNG\w+|set(DT|DF|names|key|order|attr)?|(write|save|export|download|file|dir)([._A-Z]\w*)*|fwrite|unlink"
    r"|unzip|untar|sink|system2?|db[A-Z]\w+|stop|stopifnot|quit|return"
)
_KEYWORDS = {"for", "while", "repeat", "if", "print", "invisible", "c", "list", "expression", "wrap", "vars"}


def draws(function: str) -> bool:
    """Whether it makes a picture, or a part of one."""
    return bool(_PLOTS.fullmatch(function))


def describes(function: str) -> bool:
    """Whether it makes a table or a summary that is meant to be read."""
    return bool(_DESCRIBES.fullmatch(function) or _PUBLISHES.fullmatch(function))


def changes_session(function: str) -> bool:
    """Whether it changes variables, files or the course of the script, apart from giving its value."""
    return bool(_CHANGES_SESSION.fullmatch(function)) and not _PUBLISHES.fullmatch(function)


def is_sampler(function: str) -> bool:
    return bool(_SAMPLERS.fullmatch(function))


def gives_random_values(function: str) -> bool:
    """Whether its own result depends on the random stream."""
    return function in DRAWS or is_sampler(function) or bool(_GIVES_RANDOM_VALUES.fullmatch(function))


def may_be_random(function: str) -> bool:
    """Whether it may take numbers from the random stream, as any function may that is not known."""
    if gives_random_values(function) or _IS_RANDOM.fullmatch(function):
        return True
    is_known = function in RULES or function in STATEMENT_RULES or function in _KEYWORDS
    is_known = is_known or function in ti.__all__ or draws(function) or describes(function)
    return function[:1].isalpha() and not is_known
