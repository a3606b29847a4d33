"""Loading xgboost, whose wheel for macOS does not bring the OpenMP runtime that it needs."""

from importlib import import_module

from tidyimb.core.errors import TidyimbError


def require_xgboost() -> None:
    try:
        import_module("xgboost")
    except ValueError as error:  # XGBoostError, which cannot be imported if this fails
        raise TidyimbError(
            "xgboost cannot load its library, most likely for lack of OpenMP. On macOS, run `brew install libomp`."
        ) from error
