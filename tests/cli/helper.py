"""What every command-line test needs.

    class Limits(helper.TestCase):
        def test_a_passed_limit_fails(self):
            self.fpverify("stencil", "--max-ulp", "0.1", status=1)

`make check TESTS=tests/cli/test_usage.py` runs one file. By hand, against build/fpverify:
`cd tests/cli && /usr/bin/python3 -m unittest test_usage`.
"""
import functools
import hashlib
import json
import os
import shlex
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("FPV_BUILD_DIR", SOURCE / "build"))
FPVERIFY = BUILD / "fpverify"
CASES = SOURCE / "tests/cases"
HARDWARE_CASES = SOURCE / "tests/hardware-cases"
TIMEOUT_SECONDS = 600

Word = str | int | float | Path


def case_launch(case: Path) -> list[str]:
    """The words that follow `run` or `explain` for a case, from within its folder."""
    return ["kernel.cu", *shlex.split((case / "args").read_text())]


def line_of(path: Path, text: str) -> int:
    """The number of the first line that holds `text`."""
    return next(number for number, line in enumerate(path.read_text().splitlines(), 1) if text in line)


def labels(path: Path) -> dict[str, int]:
    """For each comment that ends a line, as in `x = y; // label`, the number of the first such line."""
    numbers: dict[str, int] = {}
    for number, line in enumerate(path.read_text().splitlines(), 1):
        if "// " in line:
            numbers.setdefault(line.rpartition("// ")[2], number)
    return numbers


@functools.cache
def has_gpu() -> bool:
    command = [FPVERIFY, "zero", "--size", "8", "--fmad=on", "--json", "-"]
    return json.loads(subprocess.run(command, capture_output=True, check=False).stdout)["device"] != "cpu"


def new_folder(purpose: str) -> Path:
    """An empty folder, at the same path each time unless that is taken: kernels are cached by their paths."""
    name = hashlib.sha256(f"{SOURCE} {purpose}".encode()).hexdigest()[:8]
    folder = Path(tempfile.gettempdir()) / f"fpverify-test-{name}"
    try:
        folder.mkdir(0o700)
    except FileExistsError:
        return Path(tempfile.mkdtemp(prefix="fpverify-test-"))
    return folder


class TestCase(unittest.TestCase):
    """Each test has an empty folder, self.folder, in which its commands run."""

    def setUp(self) -> None:
        self.folder = new_folder(type(self).__module__)
        self.addCleanup(shutil.rmtree, self.folder)

    def require_gpu(self) -> None:
        if not has_gpu():
            self.skipTest("no GPU")

    def write(self, name: str, contents: str | bytes | np.ndarray) -> Path:
        """Writes text, bytes or an array (as .npy) into the test's folder."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(contents, np.ndarray):
            np.save(path, contents)
        else:
            path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return path

    def load(self, name: str) -> np.ndarray:
        return np.load(self.folder / name)

    def fpverify(self, *words: Word, status: int | tuple[int, ...] = 0, cwd: Path | None = None,
                 env: dict[str, str] | None = None) -> subprocess.CompletedProcess:
        """Runs the program, and asserts its exit status. `env` adds to the environment."""
        command = [str(word) for word in (FPVERIFY, *words)]
        done = subprocess.run(command, cwd=cwd or self.folder, env=os.environ | (env or {}), text=True,
                              errors="replace", capture_output=True, timeout=TIMEOUT_SECONDS, check=False)
        wanted = status if isinstance(status, tuple) else (status,)
        self.assertIn(done.returncode, wanted, f"{shlex.join(command)}\n{done.stdout[-2000:]}{done.stderr}")
        self.assertNotRegex(done.stderr, r"Sanitizer|runtime error:|-(CRITICAL|WARNING) \*\*")
        return done

    def result(self, *words: Word, **how) -> dict:
        """The JSON result of a command. Takes the keywords of fpverify()."""
        return json.loads(self.fpverify(*words, "--json", "-", **how).stdout)

    def refused(self, *words: Word, saying: str, status: int = 2, **how) -> str:
        """Asserts that a command prints nothing but a message that holds `saying`, and returns that."""
        done = self.fpverify(*words, status=status, **how)
        self.assertEqual(done.stdout, "")
        self.assertIn(saying, done.stderr)
        return done.stderr
