"""Times fpverify beside its peers, and prints a Markdown table of ratios against goals. See doc/speed.md."""
import argparse
import os
import re
import statistics
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tools import (
    REPEATS,
    Run,
    busy,
    fastest,
    log,
    own_peak,
    peer,
    peer_versions,
    run,
    run_once,
    seconds_side_by_side,
    timer,
    timer_once,
)

CORES = len(os.sched_getaffinity(0))
PRECISIONS = {"f32": 24, "f64": 53}
PRODUCT_SIZE, STENCIL_SIZE, TILED_SIZE, WARPGROUP_SIZE, MPFR_SIZE = 1200, 4096, 400, 1024, 128
# A shared machine's speed drifts, so where a ratio is close to its goal, its two sides take turns.
SHORT_ROUNDS = 15


def tiled(size: int) -> str:
    return (f"tests/cases/tiled-product/kernel.cu --grid {size // 20},{size // 20} --block 20,20 "
            + f"--arg in:rand:f32:{size}x{size} " * 2 + f"--arg out:f32:{size}x{size} --arg i32:{size}")


def one_build(size: int) -> str:
    return f"run {tiled(size)} --fmad=on --threads"


@dataclass
class Row:
    work: str
    measured: str
    beside: str
    figure: str
    goal: str
    verdict: str

    def __str__(self) -> str:
        return "| " + " | ".join(vars(self).values()) + " |"


def at_least(work: str, measured: str, beside: str, ratio: float, goal: float) -> Row:
    return Row(work, measured, beside, f"{ratio:.3g}× faster", f"≥ {goal:g}×", "met" if ratio >= goal else "**missed**")


def at_most(work: str, measured: str, beside: str, figure: float, goal: float, unit: str = "×", digits: int = 1) -> Row:
    return Row(work, measured, beside, f"{figure:.{digits}f}{unit}", f"≤ {goal:g}{unit}",
               "met" if figure <= goal else "**missed**")


def per_term(seconds: float) -> str:
    return f"{seconds * 1e9:.3g} ns/term"


def against_mpfr(work: str, seconds_per_term: float, goal: float, loop: str = "mpfr-matmul") -> Row:
    """MPFR runs at a size that stays in the cache, which is in its favour."""
    baseline = timer(loop, MPFR_SIZE)
    return at_least(work, per_term(seconds_per_term), f"MPFR {per_term(baseline)}", baseline / seconds_per_term, goal)


def exact_product(type_name: str, input_name: str, goal: float) -> Iterator[Row]:
    work, terms = f"Exact product, n = {PRODUCT_SIZE}, {type_name}, `{input_name}`", PRODUCT_SIZE**3
    with tempfile.TemporaryDirectory() as folder:
        inputs = Path(folder, "inputs")
        ours = timer("matmul", PRODUCT_SIZE, type_name, input_name, inputs) / terms
        flint = peer("flint", PRODUCT_SIZE, inputs, PRECISIONS[type_name])
        dgemm = input_name == "uniform" and peer("dgemm", PRODUCT_SIZE, inputs)
    if flint:
        yield at_least(work, per_term(ours), f"FLINT {per_term(flint / terms)}", flint / terms / ours, goal)
    else:
        yield Row(work, per_term(ours), "FLINT is missing", "", f"≥ {goal:g}×", "skipped")
    if dgemm:
        yield Row("The same", "", f"`dgemm` {per_term(dgemm / terms)}", f"{ours * terms / dgemm:.2f}× slower", "", "")
    if input_name == "uniform":
        yield against_mpfr("The same", ours, 50)


def product() -> Iterator[Row]:
    for type_name in PRECISIONS:
        yield from exact_product(type_name, "uniform", 2)


def hard() -> Iterator[Row]:
    for input_name in ("wide", "cancelling"):
        for type_name in PRECISIONS:
            yield from exact_product(type_name, input_name, 1)


def stencil() -> Iterator[Row]:
    for type_name in PRECISIONS:
        ours = timer("stencil", STENCIL_SIZE, type_name, "uniform") / ((STENCIL_SIZE - 2)**2 * 5 * 10)
        yield against_mpfr(f"Exact stencil, {STENCIL_SIZE}², 10 steps, {type_name}", ours, 30, "mpfr-stencil")


def in_turn_with_mpfr(command: str) -> tuple[Run, float]:
    """The best of each."""
    rounds = [(run_once(command), timer_once("mpfr-matmul", MPFR_SIZE)) for _ in range(SHORT_ROUNDS)]
    return fastest(each for each, _ in rounds), min(seconds for _, seconds in rounds)


def derived() -> Iterator[Row]:
    whole, baseline = in_turn_with_mpfr(f"{one_build(TILED_SIZE)} 1")
    reference = whole.result["seconds"]["reference"] / whole.seconds * whole.processor_seconds
    for work, seconds, goal in ((f"Derived reference of `tiled-product`, n = {TILED_SIZE}", reference, 15),
                                ("Its whole `run`: one build, all checks", whole.processor_seconds, 6)):
        ours = seconds / TILED_SIZE**3
        yield at_least(work, per_term(ours), f"MPFR {per_term(baseline)}", baseline / ours, goal)


def tensor() -> Iterator[Row]:
    size = WARPGROUP_SIZE
    command = (f"run bench/warpgroup.cu --arch sm_90a --grid {size // 128},{size // 128} --block 256 --shared 65536 "
               + f"--arg in:rand:f16:{size}x{size} " * 2
               + f"--arg out:f32:{size}x{size} --arg i32:{size} --fmad=on --threads 1")
    ours = run(command).processor_seconds / size**3
    plain = run(f"{one_build(2 * TILED_SIZE)} 1").processor_seconds / (2 * TILED_SIZE)**3
    yield at_least(f"Whole `run` of an f16 `wgmma` product, n = {size}", per_term(ours),
                   f"`tiled-product`, n = {2 * TILED_SIZE}, {per_term(plain)}", plain / ours, 1)


def stepping(kernel: str, launch: str, grid: str, last: str, steps: int) -> str:
    return (f"run bench/simulation.cu --kernel {kernel} {launch} --arg u=in:rand:{grid}:positive --arg next=out:{grid} "
            f"--arg {last} --steps {steps} --swap u,next --fmad=on --threads 1")


def heat(size: int, steps: int) -> str:
    return stepping("heat", f"--grid {size // 32},{size // 8} --block 32,8", f"f64:{size}x{size}", f"i32:{size}", steps)


def conduct(size: int, steps: int, rate: float = 0.01) -> str:
    return stepping("conduct", f"--grid {size} --block {size}", f"f32:{size}x{size}", f"f32:{rate}", steps)


def relax(size: int, steps: int) -> str:
    return stepping("relax", f"--grid {size // 128} --block 128", f"f32:{size}", "inout:rand:f32:1:positive", steps)


def simulation() -> Iterator[Row]:
    size, steps = 256, 200
    whole, baseline = in_turn_with_mpfr(heat(size, steps))
    ours = whole.processor_seconds / (size**2 * steps * 5)
    yield at_least(f"Whole `run` of `heat`, {size}², {steps} steps, f64", per_term(ours), f"MPFR {per_term(baseline)}",
                   baseline / ours, 8)
    commands = [conduct(64, count, 0.2) for count in (1000, 10000)]
    short, long = map(run, commands)
    yield at_most("Ten times the steps (10,000), the textbook step on 64², f32: time", f"{long.processor_seconds:.2f} s",
                  f"{short.processor_seconds:.3f} s", long.processor_seconds / short.processor_seconds, 11)
    few, many = (own_peak(command)[0] for command in commands)
    yield at_most("Its memory", f"{many:.1f} MiB", f"{few:.1f} MiB", many / few, 1.1)


def program(kernel: str, size: int, launches: int) -> str:
    return f"program bench/program.cu --fmad=on --threads 1 -- {kernel} {size} {launches}"


def if_it_checks(launches: int, result: dict[str, Any], row: Row) -> Row:
    """A program that stops early, or comes to repeat itself, has not done the work."""
    counts = result["program"]
    if counts["status"] or counts["checked"] != launches:
        row.verdict = f"**{counts['checked']} launches checked, status {counts['status']}**"
    return row


def program_beside_run(work: str, command: str, same: str, checked: int) -> Row:
    """The least time of each on the processor, a host's included. The first round may have had to compile."""
    goal, count = (2, REPEATS) if checked >= 10000 else (1.3, SHORT_ROUNDS)
    rounds = [(run_once(command), run_once(same)) for _ in range(count)]
    ours, theirs = (min(each.processor_seconds for each in side) for side in zip(*rounds, strict=True))
    return if_it_checks(checked, rounds[0][0].result,
                        at_most(work, f"{ours:.2f} s", f"`run` {theirs:.2f} s", ours / theirs, goal, digits=2))


def many_small_steps(work: str, kernel: Callable[[int, int], str], size: int) -> Iterator[Row]:
    """The table that tells repeats is full after 16,384 launches, and nothing should grow from then on."""
    same = kernel(size, 10000)
    yield program_beside_run(f"`program` of 10,000 {work}", program(kernel.__name__, size, 10000), same, 10000)
    (few, _), (many, result) = (own_peak(program(kernel.__name__, size, steps)) for steps in (20000, 60000))
    beside = f"20,000 steps {few:.1f} MiB; `run` {own_peak(same)[0]:.1f} MiB"
    yield if_it_checks(60000, result,
                       at_most("Its memory for 60,000 steps", f"{many:.1f} MiB", beside, many / few, 1.1, digits=2))


def programs() -> Iterator[Row]:
    for work, launches in ((f"`program` of one `tiled-product`, n = {TILED_SIZE}", 1),
                           ("The same launch 1,000 times, beside one through `run`", 1000)):
        yield program_beside_run(work, program("tiled", TILED_SIZE, launches), f"{one_build(TILED_SIZE)} 1", 1)
    yield program_beside_run("`program` of 200 steps of `heat`, 256², f64", program("heat", 256, 200), heat(256, 200), 200)
    yield from many_small_steps("textbook steps on 64², f32", conduct, 64)
    yield from many_small_steps("steps of 512 elements, with an atomic sum", relax, 512)


def speedup(work: str, command: str, count: int) -> Row:
    rounds = [(run_once(f"{command} 1"), run_once(f"{command} {count}")) for _ in range(REPEATS)]
    one, many = fastest(each for each, _ in rounds), fastest(each for _, each in rounds)
    separate = count * one.seconds / seconds_side_by_side(f"{command} 1", count)
    row = at_least(f"{count} cores, {work}", f"{many.seconds:.2f} s",
                   f"one core {one.seconds:.2f} s; separate runs gain {separate:.3g}×", one.seconds / many.seconds, 1.8)
    if count != 2:
        row.goal = row.verdict = ""
    if [each["outputs"] for each in one.result["runs"]] != [each["outputs"] for each in many.result["runs"]]:
        row.verdict = "**results differ**"
    return row


def cores() -> Iterator[Row]:
    works = [(f"`run` of `tiled-product`, n = {size}", one_build(size)) for size in (TILED_SIZE, 2 * TILED_SIZE)]
    works += [(f"`{command}`", f"{command} --threads") for command in ("matmul --size 800", "stencil --size 1500")]
    for work, command in works:
        for power in range(1, CORES.bit_length()):
            yield speedup(work, command, 2**power)


def small() -> Iterator[Row]:
    """The median, since on a busy machine the best run is merely the luckiest."""
    command = "run doc/examples/heat.cu --args doc/examples/heat.args --steps 200 --fmad=on"
    run_once(command)
    for machine, load in (("idle", 0), ("busy", 2 * CORES)):
        with busy(load):
            rounds = [(run_once(f"{command} --threads 1").seconds, run_once(command).seconds) for _ in range(15)]
        one, every = (statistics.median(seconds) for seconds in zip(*rounds, strict=True))
        yield at_most(f"200 launches of 4 blocks, all cores, {machine} machine", f"{every:.3f} s",
                      f"one thread {one:.3f} s", every / one, 1.05)


def warm() -> Iterator[Row]:
    command, shared_cache = "stencil --fmad=off", os.environ["FPVERIFY_CACHE"]
    with tempfile.TemporaryDirectory() as cache:
        os.environ["FPVERIFY_CACHE"] = cache
        cold = run_once(command)
        filled = {path: path.stat().st_ino for path in Path(cache).rglob("*")}
        again = run(command)
        is_unchanged = filled == {path: path.stat().st_ino for path in Path(cache).rglob("*")}
    os.environ["FPVERIFY_CACHE"] = shared_cache
    yield Row(f"`{command}`, warm cache, all cores", f"{again.seconds * 1e3:.0f} ms", f"cold {cold.seconds:.2f} s",
              f"{again.result['seconds']['compile'] * 1e3:.1f} ms to fetch the build", "no compile",
              "met" if is_unchanged else "**missed**")


def builtin_stencil(rows: int) -> str:
    return f"stencil --size 1000,{rows} --type f64 --steps 2"


def users_stencil(rows: int) -> str:
    return (f"run kernels/stencil.cu --kernel stencil_5_f32_plain --grid {4 * rows} --block 250 "
            f"--arg in:rand:f32:{rows}x1000 --arg in:rand:f32:3x3 --arg out:f32:{rows}x1000 "
            f"--arg u32:1000 --arg u32:{rows}")


def scale() -> Iterator[Row]:
    for work, command in (("f64 `stencil`", builtin_stencil), ("`run` of an f32 stencil", users_stencil)):
        small, large = run(f"{command(500)} --threads 1"), run(f"{command(5000)} --threads 1")
        yield at_most(f"Ten times the elements (5 million), {work}: time", f"{large.processor_seconds:.2f} s",
                      f"{small.processor_seconds:.3f} s", large.processor_seconds / small.processor_seconds, 11)
        yield at_most("Its memory", f"{large.peak_bytes >> 20} MiB", f"{small.peak_bytes >> 20} MiB",
                      large.peak_bytes / small.peak_bytes, 11)
        yield at_most("Its memory for each element", "", "", large.peak_bytes / 5e6, 96, " bytes")


def memory() -> Iterator[Row]:
    run_once("matmul --size 1")
    whole = run_once(f"matmul --size {PRODUCT_SIZE}")
    yield at_most(f"`matmul --size {PRODUCT_SIZE}`, all cores", f"{whole.seconds:.1f} s", "", whole.peak_bytes / 2**20,
                  1024, " MiB")


def explain() -> Iterator[Row]:
    plain, explained = run(f"run {tiled(TILED_SIZE)}"), run(f"explain {tiled(TILED_SIZE)}")
    yield at_most("`explain` of `tiled-product`, all cores", f"{explained.seconds:.2f} s",
                  f"`run` {plain.seconds:.2f} s", explained.seconds / plain.seconds, 10)


GROUPS: dict[str, Callable[[], Iterator[Row]]] = {
    group.__name__: group
    for group in (product, hard, stencil, derived, tensor, simulation, programs, cores, small, warm, scale, memory,
                  explain)}


def hardware() -> str:
    processor = Path("/proc/cpuinfo").read_text()
    model = re.search(r"model name\s*: (.*)", processor)
    vectors = os.environ.get("FPVERIFY_SIMD") or next((v for v in ("avx512", "avx2") if v in processor), "baseline")
    return f"{model[1] if model else os.uname().machine}, {CORES} cores, {vectors}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help=f"any of: {' '.join(GROUPS)} (default: all)")
    names = parser.parse_args().rows or list(GROUPS)
    if unknown := set(names) - set(GROUPS):
        parser.error(f"no rows named {', '.join(sorted(unknown))}; choose from {' '.join(GROUPS)}")
    rows: list[Row] = []
    with tempfile.TemporaryDirectory() as cache:
        os.environ.setdefault("FPVERIFY_CACHE", cache)
        for name in names:
            log(f"Timing {name}")
            rows += GROUPS[name]()
    print(Row("Work, on one core unless said", "fpverify", "Beside", "Figure", "Goal", ""), Row(*["---"] * 6), *rows,
          f"\n{hardware()}{peer_versions()}.", sep="\n")


if __name__ == "__main__":
    main()
