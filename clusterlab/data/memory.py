"""Refuse a job that cannot fit in memory, before the kernel dies trying."""

import os
from pathlib import Path

import psutil

from clusterlab.errors import InputError

_ALWAYS_FITS = 32e6
_CGROUP_ROOT = Path("/sys/fs/cgroup")
_OWN_CGROUPS = Path("/proc/self/cgroup")


def require_memory(needed: float, job: str, way_out: str) -> None:
    """Raise unless `needed` bytes are free. `job` names the work and its size."""
    if needed > _ALWAYS_FITS and needed > (free := available_memory()):
        raise InputError(
            f"{job} needs about {needed / 1e9:,.2f} GB of memory, "
            f"but only {free / 1e9:,.2f} GB is free. {way_out}"
        )


def available_memory() -> float:
    """Free bytes under the tightest of the machine's, container's and process's limits."""
    process = psutil.Process()
    used = process.memory_info()
    room = [psutil.virtual_memory().available]
    room += [limit - used.rss for limit in _container_limits()]
    if hasattr(psutil, "RLIMIT_AS"):
        limit, _ = process.rlimit(psutil.RLIMIT_AS)
        if limit != psutil.RLIM_INFINITY:
            room.append(limit - used.vms)
    return max(0, min(room))


def _container_limits() -> list[int]:
    lines = _OWN_CGROUPS.read_text().splitlines() if _OWN_CGROUPS.exists() else []
    own = [Path(line.split(":", 2)[2].lstrip("/")) for line in lines]
    groups = {Path(), *own, *(parent for group in own for parent in group.parents)}
    files = [_CGROUP_ROOT / group / "memory.max" for group in groups]
    files += [_CGROUP_ROOT / "memory" / group / "memory.limit_in_bytes" for group in groups]
    limits = [file.read_text().strip() for file in files if os.access(file, os.R_OK)]
    limits.append(os.environ.get("MEM_LIMIT", ""))  # JupyterHub and Binder announce theirs.
    return [int(limit) for limit in limits if limit.isdigit() and int(limit) > 0]
