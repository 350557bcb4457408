"""`run` and `list` on a user's file: arguments, launches, and what is reported."""
import shlex
import subprocess
from fractions import Fraction

import helper
import numpy as np
import oracle

JOBS = helper.SOURCE / "tests/cli/jobs.cu"
SAXPY = helper.SOURCE / "doc/examples/saxpy.cu"


class Run(helper.TestCase):
    def setUp(self):
        super().setUp()
        values = np.random.default_rng(1).uniform(1, 2, 32).astype(np.float32)
        self.write("x.npy", values)
        self.x = oracle.rationals(values)

    def words(self, line):
        return ["run", JOBS, "--grid", "1", "--block", "32", *shlex.split(line)]

    def launch(self, line, **how):
        return self.result(*self.words(line), "--save", ".", **how)

    def check(self, result, name, truth):
        oracle.check_output(self, result, self.folder, name, truth)

    def test_a_kernel_in_a_namespace_beside_host_code(self):
        result = self.launch("--kernel third --arg in:x.npy --arg out:f32:32")
        self.check(result, "1", self.x / 3)
        self.assertEqual((result["kernel"], result["findings"]), ("ns::third", []))

    def test_a_template_that_the_file_never_instantiates(self):
        self.check(self.launch("--kernel 'scale<float,7>' --arg v=inout:x.npy --fmad=on"), "v", self.x * 7 / 8)
        np.testing.assert_array_equal(self.load("input_v.npy"), self.load("x.npy"))

    def test_a_struct_by_value(self):
        result = self.launch("--kernel weigh --arg '{i32:32,in:x.npy,f64:0.1}' --arg out:f64:32")
        self.check(result, "1", self.x * Fraction(0.1))

    def test_dynamic_shared_memory(self):
        result = self.launch("--kernel reverse --shared 128 --arg in:x.npy --arg out:f32:32")
        self.check(result, "1", self.x[::-1] * Fraction(float(np.float32(0.1))))

    def test_exact_values_carry_from_launch_to_launch(self):
        result = self.launch("--kernel third --arg in:x.npy --arg t=out:f32:32 "
                             "--then --kernel third --grid 1 --block 16 --arg use:t+16 --arg out:f32:16")
        self.check(result, "t", self.x / 3)
        self.check(result, "3", self.x[16:] / 9)

    def test_steps_with_a_swap_and_a_symbol(self):
        line = "--kernel blend --symbol 'taps={f32:0.625,f32:0.375}' --arg u=in:x.npy --arg v=out:f32:32 --swap u,v"
        shorter = self.launch(line + " --steps 2")["runs"][0]["outputs"][0]
        result = self.launch(line + " --steps 5")
        for _ in range(5):
            self.x = self.x * 5 / 8 + np.roll(self.x, -1) * 3 / 8
        self.check(result, "v", self.x)
        (output,) = result["runs"][0]["outputs"]
        self.assertEqual([step["step"] for step in output["steps"]], [1, 2, 3, 4, 5])
        self.assertEqual(output["steps"][1]["max_ulp"], shorter["max_ulp"])

    def test_a_symbol_that_was_never_set_gets_a_warning(self):
        self.assertIn("taps", " ".join(self.launch("--kernel blend --arg in:x.npy --arg out:f32:32")["warnings"]))

    def test_a_sample_checks_only_its_blocks(self):
        result = self.launch("--kernel reverse --grid 50 --shared 128 --arg in:rand:f32:1600 --arg out:f32:1600 "
                             "--sample 5")
        self.assertEqual(result["runs"][0]["outputs"][0]["count"], 5 * 32)
        proven = np.isfinite(self.load("exact_1.npy")[0])
        self.assertTrue(proven[0] and proven[-1])
        self.assertEqual(result["findings"], [])

    def test_float_atomics_get_a_noise_band(self):
        result = self.launch("--kernel total --grid 64 --arg in:rand:f32:2048 --arg out:f32:1 --device cpu")
        self.assertGreater(result["runs"][0]["outputs"][0]["noise"]["max_ulp"], 0)

    def test_an_element_that_only_a_build_writes_is_wrong(self):
        self.write("tiny.npy", np.full(32, 1e-20, np.float32))
        result = self.launch("--kernel mark_absorbed --arg in:tiny.npy --arg inout:x.npy --max-ulp 4", status=1)
        self.check(result, "1", self.x)

    def test_a_line_that_is_meant_to_round(self):
        line = helper.line_of(JOBS, "12582912")
        launch = "--kernel quantise --arg in:x.npy --arg out:f32:32"
        self.check(self.launch(launch), "1", self.x)
        self.check(self.launch(f"{launch} --rounds jobs.cu:{line}"), "1", map(Fraction, map(round, self.x)))
        self.assertIn("has no effect", " ".join(self.launch(f"{launch} --rounds {JOBS}:1")["warnings"]))

    def test_a_finding_fails_unless_it_is_allowed(self):
        line = "--kernel third --arg in:x.npy --arg out:f32:40"
        (finding,) = self.launch(line, status=1)["findings"]
        self.assertEqual((finding["cause"], finding["affected"]), ("unwritten", 8))
        self.launch(line + " --allow race", status=1)
        self.assertEqual(len(self.launch(line + " --allow race,unwritten")["findings"]), 1)

    def test_a_write_to_an_input_is_measured_with_a_warning(self):
        result = self.launch("--kernel third --arg a=in:x.npy --arg use:a")
        self.check(result, "a", self.x / 3)
        self.assertIn("given as in:", result["warnings"][0])

    def test_a_kernel_that_never_ends(self):
        self.refused(*self.words("--kernel spin --arg in:rand:i32:1:zeros --max-instructions 100000"),
                     saying="--max-instructions", status=3)

    def test_mistakes_name_what_the_kernel_expects(self):
        for line, cause in (("--arg in:x.npy", "reverse"), ("--kernel thrid", "third"),
                            ("--kernel spin --arg null --symbol tap=f32:1", "did you mean taps?"),
                            ("--kernel third --arg in:x.npy", "2"),
                            ("--kernel third --arg in:x.npy:f64 --arg out:f32:32", "float"),
                            ("--kernel third --arg in:gone.npy --arg out:f32:32", "gone.npy")):
            with self.subTest(line):
                self.refused(*self.words(line), saying=cause)

    def test_an_args_file_finds_arrays_beside_it(self):
        self.write("case/y.npy", np.float32([6] * 32))
        self.write("case/args", "--kernel third --arg in:y.npy --arg out:f32:32")
        self.check(self.launch("--args case/args"), "1", [Fraction(2)] * 32)

    def test_list(self):
        text = self.fpverify("list", JOBS).stdout
        self.assertRegex(text, r"ns::third\(.*float.*\)\n +--arg in:FILE:f32 --arg out:f32:SHAPE\n")
        self.assertRegex(text, r"template.*scale")

    def test_includes_and_defines(self):
        self.write("headers/factor.h", "#define FACTOR (BASE + 1)\n")
        self.write("k.cuh", '#include "factor.h"\n__global__ void k(float *x) { x[threadIdx.x] *= FACTOR; }\n')
        words = ("run", "k.cuh", "--grid", "1", "--block", "32", "--arg", "inout:x.npy", "--fmad=on", "-Iheaders")
        self.check(self.result(*words, "-D", "BASE=6", "--save", "."), "0", self.x * 7)
        self.refused(*words, saying='"BASE" is undefined', status=3)

    def test_ptx(self):
        subprocess.run(["nvcc", "-ptx", "-arch=sm_90", SAXPY, "-o", self.folder / "k.ptx"], check=True)
        result = self.result("run", "k.ptx", "--grid", "1", "--block", "32", "--arg", "i32:32", "--arg", "f32:3",
                             "--arg", "in:x.npy", "--arg", "inout:x.npy", "--save", ".")
        self.check(result, "3", self.x * 4)
        self.assertEqual(result["reference"], "ptx-as-given")
