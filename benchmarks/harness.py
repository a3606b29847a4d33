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

_ENOUGH_SECONDS = 1
_LONGEST_WAIT = 0.5
_FEWEST_ROUNDS, _MOST_ROUNDS = 5, 100
_LONG_SECONDS = 2  # a call that takes this long is timed only once after the first round
_HOPELESS = 4  # a peer that is this many times slower than the fastest gets no further rounds
_SECONDS_WORTH_MEMORY = 0.1
_NOISE = 0.9

_peaks_of_processes = []


@dataclass(frozen=True)
class Case:
    name: str
    ours: Callable[[], object]
    peers: dict[str, Callable[[], object] | None]  # None for one that is not installed
    agree: Callable[[object, object], bool]  # whether our result and a peer's are the same job done
    same_engine: bool = False  # whether both sides spend most of their time in one library's compiled code


@dataclass(frozen=True)
class Timing:
    case: Case
    ours: float
    peers: dict[str, float]
    memory: tuple[float, float] | None  # in MB: ours, and the fastest peer's

    @property
    def ratio(self) -> float:
        return min(self.peers.values()) / self.ours

    def row(self) -> str:
        peers = "; ".join(
            f"{name} {_duration(self.peers[name])}" for name in sorted(self.peers, key=self.peers.get)
        )
        memory = "" if self.memory is None else "{:,.0f} / {:,.0f}".format(*self.memory)
        ratio = f"{self.ratio:.1f}" if self.ratio > 0.05 else f"{self.ratio:.2f}"
        name = self.case.name + " †" * self.case.same_engine
        return f"| {name} | {_duration(self.ours)} | {peers} | {ratio}× | {memory} |"


HEADER = "| Case | tidyimb | Peers | Ratio | Peak MB |\n|---|--:|---|--:|--:|"


def run(case: Case) -> Timing | None:
    """The median times. The first round warms up and checks the results."""
    if not (peers := {name: peer for name, peer in case.peers.items() if peer is not None}):
        return None
    ours, first = timed(case.ours)
    times = {}
    for name, peer in peers.items():
        theirs, times[name] = timed(peer)
        if not case.agree(ours, theirs):
            raise SystemExit(f"{case.name}: tidyimb and {name} disagree.")
        if times[name] < _LONG_SECONDS * 2:  # the first call may have started workers
            times[name] = timed(peer)[1]
    del ours, theirs
    close = [name for name in peers if times[name] < _HOPELESS * min(times.values())]
    contenders = {"tidyimb": case.ours} | {name: peers[name] for name in close}
    seconds, peaks = {name: [] for name in contenders}, {}
    weighs = max(first, min(times.values())) > _SECONDS_WORTH_MEMORY and sys.platform == "linux"
    deadline = time.perf_counter() + _ENOUGH_SECONDS
    for finished in range(_MOST_ROUNDS):
        if finished >= _FEWEST_ROUNDS and time.perf_counter() > deadline:
            break
        for name, function in contenders.items():
            if finished and seconds[name][0] > _LONG_SECONDS:
                continue
            before = _reset_peak() if weighs and not finished else None
            seconds[name].append(timed(function)[1])
            if before is not None:
                peaks[name] = max(_status("VmHWM") - before, 0, *_peaks_of_processes)
    medians = {name: statistics.median(found) for name, found in seconds.items()}
    our_time = medians.pop("tidyimb")
    memory = (peaks["tidyimb"], peaks[min(medians, key=medians.get)]) if peaks else None
    return Timing(case, our_time, times | medians, memory)


def summary(timings: list[Timing]) -> str:
    ours = [timing.ratio for timing in timings if not timing.case.same_engine]
    losses = [timing for timing in timings if timing.ratio < _NOISE]
    lines = [f"{len(timings)} cases."]
    if ours:
        lines.append(
            f"In the {len(ours)} without †, whose time is ours, the median ratio is {statistics.median(ours):.1f}×."
        )
    lines.append(
        f"Under {_NOISE}×: {'; '.join(f'{each.case.name} ({each.ratio:.2f}×)' for each in losses) or 'none'}."
    )
    return "\n".join(lines)


def process(*command, cwd=None) -> Callable[[], str]:
    """A contender that is a process of its own, and gives its output."""

    def output() -> str:
        with subprocess.Popen(command, cwd=cwd, stdout=subprocess.PIPE, encoding="utf-8") as child:
            threading.Thread(target=_watch, args=[child.pid], daemon=True).start()
            text = child.stdout.read()
        if child.returncode:
            raise SystemExit(f"{command} failed.")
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


def _duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"
