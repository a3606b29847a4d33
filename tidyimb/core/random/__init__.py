"""R's random stream: the same seed gives the same draws."""

from tidyimb.core.random.session import (
    SEED,
    Chain,
    extend_chain,
    for_current_generator,
    has_drawn_without_seed,
    own_stream,
    resample_seeds,
    runif,
    sample_int,
    set_seed,
    stream_for,
    twister_for,
    upcoming_seeds,
)
from tidyimb.core.random.stream import Seed, Stream, seed_like

__all__ = [
    "SEED",
    "Chain",
    "Seed",
    "Stream",
    "extend_chain",
    "for_current_generator",
    "has_drawn_without_seed",
    "own_stream",
    "resample_seeds",
    "runif",
    "sample_int",
    "seed_like",
    "set_seed",
    "stream_for",
    "twister_for",
    "upcoming_seeds",
]
