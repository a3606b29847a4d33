"""How much more memory this process can have."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

# By the name of a cgroup's controller: its folder, the files of its limit and use, and the use that can be freed.
_CGROUPS = {
    "": ("", "memory.max", "memory.current", "inactive_file"),
    "memory": ("memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
}


def available_memory() -> int:
    """In bytes: the least that the machine, a container and `ulimit -v` leave."""
    import psutil

    left = [psutil.virtual_memory().available, *left_in_cgroups()]
    if sys.platform == "linux":
        process = psutil.Process()
        if (limit := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
            # Threads and libraries reserve about as many addresses again as they use.
            left.append((limit - process.memory_info().vms) // 2)
    return max(int(min(left)), 0)


def return_free_memory() -> None:
    """glibc keeps what other threads have freed for those threads alone, where later work cannot use it."""
    import ctypes

    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def left_in_cgroups(root: Path = Path("/")) -> Iterator[int]:
    """For each control group that limits this process, from its own outwards."""
    try:
        memberships = (root / "proc/self/cgroup").read_text(encoding="utf-8").splitlines()
    except OSError:
        return
    for _, controller, path in (line.split(":", 2) for line in memberships):
        if controller not in _CGROUPS:
            continue
        mount, limit, use, freeable = _CGROUPS[controller]
        for group in (own := Path(path.lstrip("/")), *own.parents):
            folder = root / "sys/fs/cgroup" / mount / group
            with suppress(OSError, ValueError):  # a container sees only its own, and "max" is no limit
                left = int((folder / limit).read_bytes()) - int((folder / use).read_bytes())
                details = (folder / "memory.stat").read_text(encoding="ascii").splitlines()
                yield left + int(dict(map(str.split, details)).get(freeable, 0))
