"""Timing tidyimb and its peers in turn."""

import ctypes
import gc
import re
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from threadpoolctl import ThreadpoolController

_LONGEST_WAIT = 0.5
_MOST_ROUNDS = 100
_ENOUGH = [(5, 0.5), (3, 1.5)]  # rounds, and the seconds that they took
_LONG_SECONDS = 4  # a call that takes this long needs no warming up, and is timed once
_SLOWER = 2  # a peer that is this many times slower than the fastest gets no further rounds
_SECONDS_WORTH_MEMORY = 0.1
_OURS = "tidyimb"

_peaks_of_processes = []


@dataclass(frozen=True)
class Case:
    name: str
    ours: Callable[[], object]
    peers: dict[str, Callable[[], object] | None]  # None for one that is not installed
    agree: Callable[[object, object], bool]  # whether our result and a peer's are the same job done
    same_engine: bool = False  # whether both sides spend most of their time in one library's compiled code

    def contenders(self) -> dict[str, Callable[[], object]]:
        return {_OURS: self.ours} | {name: peer for name, peer in self.peers.items() if peer is not None}


@dataclass(frozen=True)
class Timing:
    suite: str
    name: str
    same_engine: bool
    ours: float  # in seconds
    peers: dict[str, float]
    memory: list[float]  # in MB: ours and the fastest peer's, or nothing

    @property
    def ratio(self) -> float:
        return min(self.peers.values()) / self.ours


def first_round(case: Case, contenders: dict[str, Callable[[], object]]) -> dict[str, float]:
    """Warm up, and check that each peer does the same job. Gives the seconds."""
    seconds = {}
    ours, seconds[_OURS] = timed(case.ours)
    for name in list(contenders)[1:]:
        theirs, seconds[name] = timed(contenders[name])
        if not case.agree(ours, theirs):
            raise RuntimeError(f"{case.name}: tidyimb and {name} disagree.")
    return seconds


def run(suite: str, case: Case, alone: bool = False) -> Timing:
    """The median times."""
    contenders = {_OURS: case.ours} if alone else case.contenders()
    first = first_round(case, contenders)
    seconds = {name: [taken] for name, taken in first.items() if taken > _LONG_SECONDS}
    repeated = {name: function for name, function in contenders.items() if name not in seconds}
    seconds |= {name: [timed(function)[1]] for name, function in repeated.items()}

    def fastest_peer() -> str:
        return min(seconds.keys() - {_OURS}, key=lambda name: statistics.median(seconds[name]), default=_OURS)

    least = seconds[fastest_peer()][0]
    close = [name for name in repeated if name == _OURS or seconds[name][0] < _SLOWER * least]
    weighs = max(seconds[_OURS][0], least) > _SECONDS_WORTH_MEMORY and sys.platform == "linux"
    peaks, spent = {}, 0.0
    for finished in range(1, _MOST_ROUNDS):
        if any(finished >= rounds and spent > enough for rounds, enough in _ENOUGH):
            break
        start = time.perf_counter()
        for name in close:
            before = _reset_peak() if weighs and finished == 1 else None
            seconds[name].append(timed(contenders[name])[1])
            if before is not None:
                peaks[name] = max(_status("VmHWM") - before, 0, *_peaks_of_processes)
        spent += (time.perf_counter() - start) * (finished > 1)  # weighing has pauses of its own
    sides = dict.fromkeys([_OURS, fastest_peer()])
    memory = [peaks[name] for name in sides] if sides.keys() <= peaks.keys() else []
    medians = {name: statistics.median(found) for name, found in seconds.items()}
    return Timing(suite, case.name, case.same_engine, medians.pop(_OURS), medians, memory)


def also_on_one_thread(peers: dict[str, Callable[[], object]]) -> dict[str, Callable[[], object]]:
    """Add each peer with BLAS and OpenMP on one thread, which is often quicker for linear models."""
    controller = ThreadpoolController()  # finding the libraries takes milliseconds, so it is not timed

    def renamed(name: str) -> str:
        return f"{name[:-1]}, one thread)" if name.endswith(")") else f"{name} (one thread)"

    return peers | {renamed(name): controller.wrap(limits=1)(peer) for name, peer in peers.items()}


def process(*command, cwd=None) -> Callable[[], str]:
    """A contender that is a process of its own, and gives its output."""

    def output() -> str:
        with subprocess.Popen(command, cwd=cwd, stdout=subprocess.PIPE, encoding="utf-8") as child:
            threading.Thread(target=_watch, args=[child.pid], daemon=True).start()
            text = child.stdout.read()
        if child.returncode:
            raise RuntimeError(f"{command} failed.")
        return text

    return output


def _watch(pid: int) -> None:
    """The peak that a child reports at its end includes its parent's, so look while it runs."""
    with suppress(OSError, TypeError):  # it has ended, or this is not Linux
        while True:
            time.sleep(0.02)
            _peaks_of_processes.append(_status("VmHWM", pid))


def timed(function: Callable[[], object]) -> tuple[object, float]:
    _wait_for_quiet()
    start = time.perf_counter()
    result = function()
    return result, time.perf_counter() - start


def _wait_for_quiet() -> None:
    """BLAS's and OpenMP's threads spin for a while after a call, on the cores that the next contender needs."""
    deadline = time.perf_counter() + _LONGEST_WAIT
    while time.perf_counter() < deadline and _running_threads() > 1:
        time.sleep(0.001)


def _running_threads() -> int:
    count = 0
    for path in Path("/proc/self/task").glob("*/stat"):
        with suppress(OSError):  # the thread has ended
            count += path.read_text().rpartition(") ")[2].startswith("R")
    return count


def peak_of(function: Callable[[], object]) -> float:
    """The rise in resident MB during a call."""
    before = _reset_peak()
    function()
    return max(_status("VmHWM") - before, 0)


def _reset_peak() -> float:
    """Hand freed memory back, or a call that reuses it would seem to need none. Gives the resident MB."""
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)
    for _ in range(15):  # Polars' allocator does so by itself, after a while
        resident = _status("VmRSS")
        time.sleep(0.1)
        if _status("VmRSS") > resident - 1:
            break
    _peaks_of_processes.clear()
    Path("/proc/self/clear_refs").write_text("5")
    return _status("VmRSS")


def _status(field: str, pid: int | str = "self") -> float:
    return int(re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024
