"""Importing torch, which is optional, and leaving its settings as they were."""

from collections.abc import Iterator
from contextlib import contextmanager

from tidyimb.core.errors import ArgumentError, TidyimbError
from tidyimb.core.shared_setting import shared_setting


def check_device(device: object) -> None:
    """Make sure that torch is installed, and that it can compute on `device`."""
    try:
        import torch
    except ImportError as error:
        raise TidyimbError(
            'Fitting a network needs torch. In a clone of tidyimb, run: pip install ".[torch]"'
        ) from error
    if not isinstance(device, str | torch.device):
        raise ArgumentError(f'`device` must be a name such as "cpu", "cuda" or "mps", not {device!r}.')
    try:
        torch.zeros(1, device=device).cpu()
    except Exception as error:  # each kind of device fails with an error of its own
        reason = str(error).partition("\n")[0].partition(". ")[0]
        raise ArgumentError(
            f'torch cannot use device={device!r} on this machine ({reason}). Use device="cpu", '
            "or install a build of torch for your hardware."
        ) from error


@contextmanager
def training_mode() -> Iterator[None]:
    """Gradients on, and one thread: threads split a sum by their number, which changes its rounding."""
    import torch

    with _restoring_threads(), torch.inference_mode(False), torch.enable_grad():
        torch.set_num_threads(1)  # OpenMP keeps a number for each thread
        yield


@shared_setting
@contextmanager
def _restoring_threads() -> Iterator[None]:
    import torch

    threads = torch.get_num_threads()
    try:
        yield
    finally:
        torch.set_num_threads(threads)
