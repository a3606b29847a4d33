"""R's random stream: the same seed gives the same draws."""

from tidyimb.core.random.session import (
    SEED,
    Chain,
    extend_chain,
    own_stream,
    runif,
    sample_int,
    set_seed,
    stream_for,
    upcoming_seeds,
)
from tidyimb.core.random.stream import Stream

__all__ = [
    "SEED",
    "Chain",
    "Stream",
    "extend_chain",
    "own_stream",
    "runif",
    "sample_int",
    "set_seed",
    "stream_for",
    "upcoming_seeds",
]
