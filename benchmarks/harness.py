"""Timing tidyimb and its peers in turn."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass

_ENOUGH_SECONDS = 1
_FEWEST_ROUNDS, _MOST_ROUNDS = 3, 100


@dataclass(frozen=True)
class Case:
    name: str
    ours: Callable[[], object]
    peers: dict[str, Callable[[], object]]
    agree: Callable[[object, object], bool]  # whether our result and a peer's are the same job done


def run(case: Case) -> str:
    """A table row with the median times. The first round warms up and checks the results."""
    ours = case.ours()
    for name, peer in case.peers.items():
        if not case.agree(ours, peer()):
            raise SystemExit(f"{case.name}: tidyimb and {name} disagree.")
    del ours
    contenders = {"tidyimb": case.ours, **case.peers}
    seconds = {name: [] for name in contenders}
    for finished in range(_MOST_ROUNDS):
        if finished >= _FEWEST_ROUNDS and sum(map(sum, seconds.values())) > _ENOUGH_SECONDS:
            break
        for name, function in contenders.items():
            start = time.perf_counter()
            function()
            seconds[name].append(time.perf_counter() - start)
    medians = {name: statistics.median(times) for name, times in seconds.items()}
    our_time = medians.pop("tidyimb")
    fastest = min(medians, key=medians.get)
    cells = [
        case.name,
        _duration(our_time),
        fastest,
        _duration(medians[fastest]),
        f"{medians[fastest] / our_time:.1f}×",
    ]
    return f"| {' | '.join(cells)} |"


def _duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"
