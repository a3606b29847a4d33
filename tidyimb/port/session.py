"""Setting up R's session, which has no meaning in Python."""

from tidyimb.port.r.tree import Node, RCall, RFunction, RName, all_names, call_name, deparse, operands
from tidyimb.port.scope import Scope

_RESULT_OPTIONS = ("contrasts", "na.action", "yardstick.event_first")
_SETUP = {
    *("library", "require", "requireNamespace", "p_load", "shelf", "suppressPackageStartupMessages"),
    *("install.packages", "update.packages", "install_github", "install_version", "pak", "pkg_install"),
    *("tidymodels_prefer", "conflicts_prefer", "conflict_prefer", "conflict_prefer_all", "conflict_scout"),
    *("options", "gc", "rm", "remove", "sessionInfo", "session_info", "packageVersion", "citation", "getwd"),
    *("?", "help", "vignette", "View", "view", "tic", "toc", "beep", "Sys.sleep", "flush.console", "i_am"),
    *("registerDoParallel", "registerDoMC", "registerDoSEQ", "registerDoFuture", "plan", "daemons"),
    *("makePSOCKcluster", "makeForkCluster", "makeCluster", "stopCluster", "stopImplicitCluster"),
    *("clusterEvalQ", "clusterExport", "h2o_start", "h2o_end", "h2o.init", "h2o.shutdown", "h2o.no_progress"),
    *("par", "graphics.off", "dev.off", "dev.new", "loadfonts", "font_add_google", "showtext_auto"),
    *("thematic_on", "thematic_rmd", "use_xaringan_extra", "use_panelset", "theme_gtsummary_compact"),
}
_SETTINGS = ("opts_chunk$", "opts_knit$", "knit_hooks$", "opts_hooks$")
_OWN_PATH = {"getActiveDocumentContext", "getSourceEditorContext"}
_QUIET = ("invisible", "suppressMessages", "suppressWarnings", "try", "(")


def is_setup(node: Node) -> bool:
    """Whether the statement does nothing but set up, even through an `if`, a loop or `lapply`."""
    if not isinstance(node, RCall):
        return False
    match node.name, node.operands:
        case "<-", [_, value]:
            return call_name(value).lower().endswith("cluster") and is_setup(value)
        case "if", [test, *branches] if branches:
            return not operands(test, "<-") and all(map(is_setup, branches))
        case "for", [_, _, body]:
            return is_setup(body)
        case "lapply" | "sapply" | "walk" | "map", [_, RName(function), *_]:
            return function in ("library", "require", "install.packages")
        case "lapply" | "sapply" | "walk" | "map", [_, RFunction(_, body)]:
            return is_setup(body)
        case name, parts if name == "{" or name in _QUIET:
            return bool(parts) and all(map(is_setup, parts if name == "{" else parts[:1]))
        case "setwd", [RCall(RName("dirname")) as folder]:  # to the script's own, from which it is run
            return bool(all_names(folder) & _OWN_PATH)
        case "detach", [package, *_]:
            return deparse(package).strip('"').startswith("package:")
    if any(each.name in _RESULT_OPTIONS for each in node.arguments):
        return False
    return node.name in _SETUP or (not node.name and deparse(node.function).startswith(_SETTINGS))


def drop_setup(node: Node, scope: Scope) -> list[str]:
    names = {each.name for each in node.arguments} if isinstance(node, RCall) else set()
    if call_name(node) == "options" and names & {"scipen", "digits"}:
        scope.differs("options() is dropped, so paste() and cat() write numbers as R does by default.")
    return []
