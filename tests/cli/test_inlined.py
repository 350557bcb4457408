"""Math functions inlined in PTX. The oracle is the same source as a .cu file, where they are still calls."""
import functools
import re
import subprocess
import tempfile
from pathlib import Path

import helper
import numpy as np

SOURCE = helper.SOURCE / "tests/cli/inlined.cu"
ROWS = 31
WARNING = r"inlined\.cu:\d+: an inlined math function was not recognised"


@functools.cache
def translate(*flags):
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["nvcc", "-ptx", "-arch=sm_80", "-lineinfo", *flags, SOURCE], cwd=folder, check=True)
        return Path(folder, "inlined.ptx").read_text()


class Inlined(helper.TestCase):
    def ptx(self, *flags):
        return self.write("kernel.ptx", translate(*flags)).read_text()

    def launch(self, kernel, type_name="f32", x="uniform(-4,4)", rows=1):
        return ["--kernel", kernel, "--grid", 1, "--block", 64, "--device", "cpu", "--fmad=on",
                "--arg", f"in:rand:{type_name}:64:{x}", "--arg", f"in:rand:{type_name}:64:uniform(0.1,3)",
                "--arg", f"out=out:{type_name}:{rows}x64"]

    def exact(self, file, launch):
        result = self.result("run", file, *launch, "--save", "saved")
        self.assertEqual(result["runs"][0]["outputs"][0]["undecided"], 0, result["warnings"])
        return self.load("saved/exact_out.npy")

    def assert_undecided(self, file, launch):
        result = self.result("run", file, *launch, status=1)
        self.assertEqual(result["runs"][0]["outputs"][0]["undecided"], 64)
        self.assertRegex("\n".join(result["warnings"]), WARNING)

    def test_the_exact_result_is_that_of_the_source(self):
        for type_name, flags in (("f32", []), ("f32", ["-ftz=true", "-fmad=false"]), ("f64", [])):
            with self.subTest(type=type_name, flags=flags):
                launch = self.launch(f"many_{type_name}", type_name, rows=ROWS)
                self.ptx(*flags)
                wanted, got = self.exact(SOURCE, launch), self.exact("kernel.ptx", launch)
                gap = np.abs((got[0] - wanted[0]) + (got[1] - wanted[1]))
                wrong = ~(gap <= np.abs(wanted[0]) * np.finfo(f"f{int(type_name[1:]) // 8}").eps / 256)
                self.assertEqual(set(np.flatnonzero(wrong) // 64), set())

    def test_saturation_is_an_error_that_explain_finds(self):
        self.ptx()
        launch = self.launch("saturating", x="uniform(-12,-10)")
        result = self.result("explain", "kernel.ptx", *launch, status=1)
        self.assertGreater(result["runs"][0]["outputs"][0]["max_ulp"], 1e6)
        self.assertEqual([finding["cause"] for finding in result["findings"]], ["cancellation"])

    def test_a_changed_copy_is_undecided_even_where_it_saturates(self):
        ptx = self.ptx()
        body = ptx[ptx.index(".entry saturating"):]
        square = re.search(r"mul\.f32\s+(%\w+), (%\w+), \2;", body)
        spike = f"{{ .reg .pred hit; setp.eq.f32 hit, {square[1]}, 0f3E100000; " \
                f"selp.f32 {square[1]}, 0f00000000, {square[1]}, hit; }}"
        changes = {"threshold": ("0f41102CB4", "0f40A00000"), "coefficient": ("0fBEAAA9ED", "0fBEAAA000"),
                   "two arguments": (square[0], square[0] + spike)}
        for name, (old, new) in changes.items():
            with self.subTest(name):
                self.assertIn(old, body)
                self.write("copy.ptx", ptx.replace(body, body.replace(old, new, 1)))
                self.assert_undecided("copy.ptx", self.launch("saturating", x="uniform(-12,-10)"))

    def test_what_cannot_be_recognised_is_undecided(self):
        self.ptx()
        for kernel in ("bessel", "recursive"):
            with self.subTest(kernel):
                self.assert_undecided("kernel.ptx", self.launch(kernel))

    def test_a_body_that_the_launch_does_not_use_does_no_harm(self):
        self.ptx()
        got = self.exact("kernel.ptx", self.launch("unused"))[0]
        np.testing.assert_allclose(got, np.exp(self.load("saved/input_0.npy").astype(np.float64)), rtol=1e-12)

    def test_special_arguments_keep_their_values_when_the_next_operation_is_moved_inside(self):
        self.ptx()
        self.write("x.npy", np.resize(np.float32([0, 1, np.nan, np.inf, 1e-42, 3]), 64))
        launch = self.launch("halved")
        launch[launch.index("--arg") + 1] = "in:x.npy"
        got = self.exact("kernel.ptx", launch)[0]
        np.testing.assert_allclose(got[:6], [-np.inf, 0, np.nan, np.inf, np.log(float(np.float32(1e-42))) / 2,
                                             np.log(3) / 2], rtol=1e-12)

    def test_a_test_that_the_compiler_moved_to_the_index_is_part_of_the_body(self):
        self.ptx()
        got, i = self.exact("kernel.ptx", self.launch("of_index"))[0], np.arange(64)
        np.testing.assert_allclose(got, self.load("saved/input_0.npy") + np.log(i + 1) * np.log2(i + 2), rtol=1e-12)

    def test_the_kernels_own_polynomial_stands_for_itself(self):
        self.ptx()
        got = self.exact("kernel.ptx", self.launch("taylor"))[0]
        x = self.load("saved/input_0.npy").astype(np.float64)
        np.testing.assert_allclose(got, 1 + x * (1 + x * (0.5 + x * np.float64(np.float32(1 / 6)))), rtol=1e-12)
