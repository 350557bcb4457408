"""The exact result of users' kernels, against rational arithmetic and Python's own functions."""
import math
import random
import subprocess
from fractions import Fraction

import helper
import numpy as np

KERNELS = helper.SOURCE / "tests/exact/kernels.cu"
MOVES = helper.SOURCE / "tests/exact/moves.cu"


class ExactCase(helper.TestCase):
    def launch(self, kernel, *arguments, options=(), source=KERNELS, grid=1, block=32, **how):
        """Arrays become inputs. Returns the result; exact() then reads an output."""
        words = []
        for position, argument in enumerate(arguments):
            if isinstance(argument, np.ndarray):
                argument = f"in:{self.write(f'{position}.npy', argument)}"
            words += ["--arg", argument]
        self.latest = self.result("run", source, "--kernel", kernel, "--grid", grid, "--block", block, *words,
                                  "--device", "cpu", "--fmad=off", "--save", "saved", *options, status=(0, 1), **how)
        return self.latest

    def exact(self, position):
        """A Fraction for each element, or None where it is not proven."""
        rows = self.load(f"saved/exact_{position}.npy")
        return [None if math.isnan(high) else Fraction(high) + Fraction(low) for high, low in rows.T]

    def undecided(self):
        return {output["name"]: output["undecided"] for output in self.latest["runs"][0]["outputs"]}

    def assert_close(self, found, wanted, bits):
        self.assertEqual(len(found), len(wanted))
        for index, (value, truth) in enumerate(zip(found, wanted)):
            self.assertIsNotNone(value, f"element {index} is undecided")
            self.assertLessEqual(abs(value - Fraction(truth)), abs(Fraction(truth)) / 2**bits, f"element {index}")

    def assert_warns(self, words, line):
        self.assertTrue(any(words in text and f":{line}:" in text for text in self.latest["warnings"]),
                        self.latest["warnings"])


def uniform(count, low=-1, high=1):
    return np.random.default_rng(count).uniform(low, high, count).astype(np.float32)


def rationals(array):
    return [Fraction(float(value)) for value in array]


class Moves(ExactCase):
    def test_the_exact_value_follows_its_bits(self):
        x = uniform(32)
        for kernel in [line[7:-1] for line in MOVES.read_text().splitlines() if line.startswith("KERNEL(")]:
            for reference in ("auto", "mpfr"):
                with self.subTest(kernel=kernel, reference=reference):
                    self.launch(kernel, x, "out:f64:32", source=MOVES, options=["--reference", reference])
                    self.assert_close(self.exact(1), [value / 3 for value in rationals(x)], 90)


class Identities(ExactCase):
    def test_long_compensated_sums_stay_in_the_fast_tier(self):
        x = uniform(3000)
        result = self.launch("compensated", x, "out:f32:5x8", "i32:3000", block=8)
        total = sum(rationals(x)) / 3
        self.assert_close(self.exact(1), [total * weight for weight in range(1, 9)] * 5, 80)
        self.assertEqual(result.get("reference_escalated", 0), 0)

    def test_compensated_sums_in_mpfr_need_no_more_precision(self):
        x = uniform(300)
        result = self.launch("compensated", x, "out:f32:5x2", "i32:300", block=2, options=["--reference", "mpfr"])
        self.assert_close(self.exact(1), [sum(rationals(x)) / 3 * weight for weight in (1, 2)] * 5, 100)
        self.assertEqual(result["reference_bits"], 256)

    def test_a_copy_equals_its_original(self):
        x = uniform(32)
        self.launch("argmax", x, "out:i32:32", "out:f32:32")
        self.assertEqual(self.undecided(), {"1": 0, "2": 0})
        self.assertEqual(list(self.load("saved/fmad-off_1.npy").nonzero()[0]), [x.argmax()])
        self.assertEqual([index for index, gap in enumerate(self.exact(2)) if gap == 0], [x.argmax()])

    def test_values_computed_alike_are_equal(self):
        x = np.minimum(uniform(32), np.float32(0.7))
        result = self.launch("argmax", x, "out:i32:32", "out:f32:32")
        self.assertGreater(np.sum(x == x.max()), 1)
        self.assertEqual(self.undecided(), {"1": 0, "2": 0})
        self.assertEqual(result["runs"][0]["outputs"][0]["differing"], 0)

    def test_equal_operands_give_exact_results_and_a_pole_is_named(self):
        self.launch("constant_data", np.ones(1, np.float32), "out:f32:3", "out:f32:1", block=1)
        self.assertEqual((self.exact(1), self.exact(2)), ([127, 0, 0], [None]))
        self.assert_warns("pole", helper.line_of(KERNELS, "// pole"))


class Undecided(ExactCase):
    one_tie = np.array([3, 6, 1, 9], np.float32)

    def test_a_tie_taints_only_what_it_controls(self):
        result = self.launch("tie", self.one_tie, "out:f32:4", "inout:rand:f32:4", "out:f32:4", "out:f32:4", block=4)
        self.assertEqual(self.exact(1), [1, 1, None, 1])
        self.assertEqual(self.undecided(), {"1": 1, "2": 1, "3": 0, "4": 0})
        self.assertEqual(self.exact(4), [0] * 4)
        self.assertEqual(result["reference_bits"], 4096)
        self.assert_warns("comparison cannot be decided", helper.line_of(KERNELS, "if (nearly_zero"))

    def test_a_tied_index_taints_its_two_elements_and_a_vote_its_block(self):
        self.launch("tied_index", self.one_tie, "out:f32:3", "out:f32:4", "out:i32:4", block=4)
        self.assertEqual(self.undecided(), {"1": 2, "2": 0, "3": 4})

    def test_integer_arithmetic_on_an_inexact_value_is_reported(self):
        result = self.launch("bit_trick", self.one_tie, "out:f32:4", block=4)
        self.assertEqual(self.exact(1), [2, 4, None, 6])
        self.assertEqual(result.get("reference_escalated", 0), 0)
        self.assert_warns("integer operation", helper.line_of(KERNELS, "// integer use"))

    def test_what_a_contended_atomic_returns_follows_the_order_of_threads(self):
        result = self.launch("tickets", "out:i32:1", "out:i32:64", "out:f32:64", grid=2)
        self.assertEqual(list(self.load("saved/exact_1.npy")), list(range(64)))
        self.assertTrue(result["holds_for_one_order"])

    def test_a_swap_loop_has_one_total_but_returns_by_order(self):
        self.launch("running_total", "out:f32:1", "out:f32:64", grid=2)
        self.assert_close(self.exact(0), [Fraction(sum(range(64)), 3)], 90)
        self.assertEqual(self.undecided()["0"], 0)
        self.assertGreater(self.undecided()["1"], 60)

    def test_a_race_taints_only_what_it_reaches(self):
        self.launch("racy", "inout:rand:f32:32", "out:f32:32")
        self.assertEqual(self.undecided(), {"0": 1, "1": 1})


class Precision(ExactCase):
    def test_precision_doubles_up_to_the_limit(self):
        big, small = np.array([3, 1e200, 3, 3.0]), np.array([1, 1e-100, 2, 3.0])
        result = self.launch("absorb", big, small, "out:f64:4", grid=4, block=1)
        self.assert_close(self.exact(2), rationals(small), 63)
        self.assertEqual((result.get("reference_escalated", 0), result["reference_bits"]), (1, 2048))
        self.launch("absorb", big, small, "out:f64:4", grid=4, block=1, options=["--max-precision", 512])
        self.assertEqual(self.exact(2), [1, None, 2, 3])

    def test_a_thousand_steps_of_a_stencil_stay_in_the_fast_tier(self):
        u = uniform(8, 0, 1)
        result = self.launch("smooth", f"u=inout:{self.write('u.npy', u)}", "v=out:f32:8", "i32:8", grid=2, block=4,
                             options=["--steps", 1000, "--swap", "u,v"])
        side, middle, scale = int(np.float32(0.3) * 2.0**26), int(np.float32(0.39) * 2.0**26), 2**200
        values = [int(value * scale) for value in rationals(u)]
        for _ in range(1000):
            values = [(side * (values[i - 1] + values[(i + 1) % 8]) + middle * values[i]) >> 26 for i in range(8)]
        self.assert_close(self.exact("v"), [Fraction(value, scale) for value in values], 85)
        self.assertEqual(result.get("reference_escalated", 0), 0)


class Meaning(ExactCase):
    def test_rounding_counts_only_where_it_is_said_to_be_meant(self):
        x = uniform(32, -20, 20)
        self.launch("quantise", x, "out:f32:32")
        self.assert_close(self.exact(1), [value / 3 for value in rationals(x)], 60)
        line = helper.line_of(KERNELS, "// large constant")
        self.assert_warns("large constant", line)
        result = self.launch("quantise", x, "out:f32:32", options=["--rounds", f"kernels.cu:{line}"])
        self.assertEqual(self.exact(1), [round(value / 3) for value in rationals(x)])
        self.assertEqual(result["warnings"], [])

    def test_infinities_are_data_and_only_made_nans_count(self):
        x = np.array([-np.inf, 1, np.nan, 1, np.inf, np.inf], np.float32)
        (output,) = self.launch("specials", x, "out:f32:6", block=6)["runs"][0]["outputs"]
        self.assertEqual((output["non_finite"], output["undecided"], output["max_ulp"]), (2, 0, 0))

    def test_library_functions_are_the_true_ones(self):
        x = uniform(4, 0.2, 3)
        self.launch("functions", x, "out:f64:14x4", block=4)
        truths = [math.exp, math.log1p, lambda a: a**1.5, math.erf, math.gamma, math.sin, math.cos, lambda a: a * 5 % 1,
                  lambda a: a * 5 // 1, lambda a: a / 3, lambda a: math.atan2(a, -2), lambda a: round(a * 9), math.log,
                  math.exp]
        self.assert_close(self.exact(1), [truth(float(a)) for truth in truths for a in x], 48)

    def test_inlined_exponentials_are_recognised(self):
        source = self.write("exp.cu", 'extern "C" __global__ void k(const float *x, float *y, double *z) '
                                      "{ int i = threadIdx.x; y[i] = expf(x[i]); z[i] = exp((double)x[i]); }")
        subprocess.run(["nvcc", "-ptx", "-arch=sm_90", source], cwd=self.folder, check=True)
        x = uniform(32, -30, 30)
        self.launch("k", x, "out:f32:32", "out:f64:32", source="exp.ptx")
        self.assert_close(self.exact(1), [math.exp(a) for a in x], 40)
        self.assert_close(self.exact(2), [math.exp(a) for a in x], 50)


def random_formula(rng, depth):
    if depth == 0:
        return rng.choice(["a", "b", "c", "(double)a", f"{rng.uniform(-2, 2):.3f}f"])
    p, q, r = (random_formula(rng, rng.randrange(depth)) for _ in range(3))
    return rng.choice([f"({p} + {q})", f"({p} - {q})", f"({p} * {q})", f"({p} / (1 + fabs({q})))", f"sqrt(fabs({p}))",
                       f"exp(-fabs({p}))", f"sin({p})", f"log(2 + fabs({p}))", f"tanh({p})", f"fmaxf({p}, {q})",
                       f"({p} < {q} + 0.01f ? {q} : {r})", f"floor({p} * 3.1f)", f"(float){p}", f"(({p} + 1e30f) - 1e30f)",
                       f"fmaf({p}, {q}, {r})"])


class Namesakes(ExactCase):
    def test_a_users_function_is_run_whatever_its_name(self):
        x = uniform(32)
        self.launch("namesakes", x, "out:f32:32")
        self.assertEqual(self.exact(1), [1 + 3 * value for value in rationals(x)])


class Agreement(ExactCase):
    FORMULAS = 60

    def run_formulas(self, *options, **how):
        rng = random.Random(7)
        rows = "".join(f"    c = c * 0.5f + a / 7;\n    y[{row} * 64 + i] = {random_formula(rng, 4)};\n"
                       for row in range(self.FORMULAS))
        source = self.write("formulas.cu", 'extern "C" __global__ void k(const float *x, double *y)\n{\n'
                            "    const int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
                            f"    float a = x[i], b = x[64 + i], c = x[128 + i];\n{rows}}}\n")
        self.launch("k", uniform(192, -3, 3), f"out:f64:{self.FORMULAS * 64}", source=source, grid=4, block=16,
                    options=options, **how)
        self.assertEqual(self.undecided(), {"1": 0})
        return self.load("saved/exact_1.npy")

    def test_tiers_threads_and_vector_levels_agree_on_random_formulas(self):
        fast = self.run_formulas("--threads", 1)
        for level in ("baseline", "avx2"):
            np.testing.assert_array_equal(self.run_formulas("--threads", 3, env={"FPVERIFY_SIMD": level}), fast)
        fine = self.run_formulas("--reference", "mpfr")
        gap = np.abs((fast[0] - fine[0]) + (fast[1] - fine[1]))
        self.assertTrue(np.all(gap <= np.spacing(np.abs(fine[0])) / 512))
