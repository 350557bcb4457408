"""Runs and measures fpverify, the timer and the peers."""
import contextlib
import functools
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SOURCE = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("FPV_BUILD_DIR", SOURCE / "build"))
PEERS = Path(os.environ.get("FPV_BENCH_PEERS", BUILD / "bench/peers"))
REPEATS = 3  # the best counts, since noise only ever adds time


@dataclass
class Run:
    seconds: float  # on the wall clock
    processor_seconds: float
    peak_bytes: int
    result: dict[str, Any]


def log(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def words_of(command: str, *options: str) -> list[str]:
    """What follows ` -- ` in a command is for a program's host."""
    own, *of_host = command.partition(" -- ")
    return [str(BUILD / "fpverify"), *own.split(), "--device", "cpu", *options, *"".join(of_host).split()]


def run_once(command: str) -> Run:
    """Runs fpverify on the processor, from the top of the source tree."""
    start = time.perf_counter()
    words = words_of(command, "--json", "-")
    with subprocess.Popen(words, cwd=SOURCE, stdout=subprocess.PIPE) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in (0, 1):
        raise subprocess.CalledProcessError(process.returncode, words)
    return Run(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024,
               json.loads(output))


def own_peak(command: str) -> tuple[float, dict[str, Any]]:
    """In MiB, and the result. For a small run, whose `peak_bytes` would be Python's from before the exec. It looks every
    millisecond."""
    peak, words = 0.0, words_of(command, "--json", "-")
    with tempfile.TemporaryFile() as output, subprocess.Popen(words, cwd=SOURCE, stdout=output) as process:
        while process.poll() is None:
            found = re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{process.pid}/status").read_text())
            peak = int(found[1]) / 1024 if found else peak
            time.sleep(0.001)
        if process.returncode not in (0, 1):
            raise subprocess.CalledProcessError(process.returncode, words)
        output.seek(0)
        return peak, json.load(output)


def fastest(runs: Iterable[Run]) -> Run:
    return min(runs, key=lambda one: one.seconds)


@functools.cache
def run(command: str) -> Run:
    """The fastest of several runs, of which the first fills the cache of compiled kernels."""
    return fastest(run_once(command) for _ in range(REPEATS))


def seconds_side_by_side(command: str, count: int) -> float:
    """For `count` separate runs at once, which shows what the machine's cores are worth."""
    def once() -> float:
        with ThreadPoolExecutor(count) as pool:
            return max(each.seconds for each in pool.map(run_once, [command] * count))
    return min(once() for _ in range(REPEATS))


@contextlib.contextmanager
def busy(count: int) -> Iterator[None]:
    """With `count` other processes that never rest."""
    others = [subprocess.Popen(["sh", "-c", "while :; do :; done"]) for _ in range(count)]
    try:
        yield
    finally:
        for other in others:
            other.kill()
            other.wait()


def seconds_printed(*words: object, repeats: int = REPEATS, env: dict[str, str] | None = None) -> float:
    return min(float(subprocess.check_output([str(word) for word in words], env=env)) for _ in range(repeats))


def timer_once(*words: object) -> float:
    return seconds_printed(BUILD / "bench/timer", *words, repeats=1)


@functools.cache
def timer(*words: object) -> float:
    return min(timer_once(*words) for _ in range(REPEATS))


@functools.cache
def peer_program() -> Path | None:
    """Installs FLINT and OpenBLAS from conda-forge if need be, and builds their driver."""
    program = BUILD / "bench/peer-timer"
    install = ["micromamba", "create", "-q", "-y", "-p", str(PEERS), "-c", "conda-forge", "libflint>=3", "openblas"]
    build = [*os.environ.get("CC", "cc").split(), "-O2", f"{SOURCE}/bench/peer/peer.c", "-o", str(program),
             f"-I{PEERS}/include", f"-L{PEERS}/lib", f"-Wl,-rpath,{PEERS}/lib", "-lflint", "-lopenblas"]
    try:
        if not (PEERS / "include/flint").exists():
            log(f"Installing FLINT and OpenBLAS into {PEERS}")
            subprocess.run(install, check=True, stdout=sys.stderr)
        subprocess.run(build, check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        hint = "" if shutil.which("micromamba") else " Install micromamba, or set FPV_BENCH_PEERS to their prefix."
        log(f"Skipping FLINT and OpenBLAS: {error}.{hint}")
        return None
    return program


def peer(*words: object) -> float | None:
    """Seconds, or None without the peers. OpenBLAS is left to choose its best kernel."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("OPENBLAS_")}
    if not (program := peer_program()):
        return None
    return seconds_printed(program, *words, repeats=1, env=env | {"OPENBLAS_NUM_THREADS": "1"})


def peer_versions() -> str:
    """Empty unless the peers were used."""
    if not peer_program.cache_info().currsize or not peer_program():
        return ""
    records = (path for name in ("libflint", "openblas") for path in PEERS.glob(f"conda-meta/{name}-*.json"))
    return "".join(", {name} {version}".format(**json.loads(path.read_text())) for path in records)
