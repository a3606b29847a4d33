"""Setting up R's session, which has no meaning in Python."""

from tidyimb.port.r.tree import Node, RCall, call_name, deparse, operands
from tidyimb.port.scope import Scope

_RESULT_OPTIONS = ("contrasts", "na.action", "yardstick.event_first")
_SETUP = {
    *("library", "require", "p_load", "install.packages", "suppressPackageStartupMessages", "options", "gc"),
    *("tidymodels_prefer", "conflicts_prefer", "conflict_prefer", "sessionInfo", "session_info", "?", "help"),
    *("registerDoParallel", "registerDoMC", "registerDoSEQ", "stopCluster", "stopImplicitCluster", "plan"),
    *("makePSOCKcluster", "makeCluster", "daemons", "rm", "View", "view", "tic", "toc", "beep"),
    *("registerDoFuture", "graphics.off", "h2o_start", "h2o_end", "h2o.init", "h2o.shutdown"),
}


def is_setup(node: Node, scope: Scope) -> bool:
    if len(sides := operands(node, "<-")) == 2:
        return call_name(sides[1]).endswith("Cluster")
    if not isinstance(node, RCall):
        return False
    if deparse(node.function).startswith(("opts_chunk$", "opts_knit$")):
        return True
    names = {each.name for each in node.arguments}
    if names.intersection(_RESULT_OPTIONS):
        return False
    if node.name == "options" and names & {"scipen", "digits"}:
        scope.differs("options() is dropped, so paste() and cat() write numbers as R does by default.")
    return node.name in _SETUP and node.name not in scope.variables
