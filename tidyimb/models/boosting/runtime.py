"""What the boosting libraries need of the machine: OpenMP, which their wheels for macOS do not bring, or a GPU."""

import json
import re
from importlib import import_module

import numpy as np

from tidyimb.core.errors import ArgumentError, TidyimbError, every_warning


def require_library(name: str) -> None:
    try:
        import_module(name)
    except (ValueError, OSError) as error:  # XGBoostError is a ValueError, and cannot be imported here
        raise TidyimbError(
            f"{name} cannot load its library, most likely for lack of OpenMP. On macOS, run `brew install libomp`."
        ) from error


def require_device(device: object) -> None:
    """Left to itself, xgboost would go on with the CPU, or with another GPU."""
    if not isinstance(device, str) or not re.fullmatch(r"cpu|cuda(:(0|[1-9][0-9]?))?", device):
        raise ArgumentError(f'`device` must be "cpu", "cuda" or one GPU such as "cuda:1", not {device!r}.')
    if device != "cpu" and device not in ((found := _device_given(device)), found.partition(":")[0]):
        raise ArgumentError(
            f"device={device!r} needs an NVIDIA GPU that xgboost can use, and it finds no such GPU here. "
            "Check the driver with nvidia-smi, and that xgboost was built with CUDA, or leave `device` out."
        )


def _device_given(asked: str) -> str:
    from xgboost import Booster, DMatrix
    from xgboost.core import XGBoostError

    matrix = DMatrix(np.zeros((1, 1)), nthread=1)  # the booster holds it only weakly
    try:
        with every_warning():
            booster = Booster({"device": asked, "nthread": 1}, [matrix])
            return str(json.loads(booster.save_config())["learner"]["generic_param"]["device"])
    except XGBoostError as error:
        raise TidyimbError(f"xgboost cannot use device={asked!r}: {str(error).splitlines()[0]}") from error
