"""fpverify sweep. Each function costs a compilation, so most tests ask for one build."""
import helper
import numpy as np

ON_CPU = ("--fmad=on", "--device", "cpu")

# The largest errors that Gladman, Zimmermann and others found for CUDA, and their inputs.
PUBLISHED = {
    "expf": ("-0x1.bcc73p+3", 1.94),
    "logf": ("0x1.476956p-1", 0.865),
    "sinf": ("0x1.8f5c76p+21", 1.50),
    "tanhf": ("0x1.405748p-1", 1.82),
}

FUNCTIONS = """
#include <cuda_fp16.h>
namespace mine {
__device__ float less_one(float x) { return x * x - 1.0f; }
}
__device__ __half cube(__half x) { return __hmul(__hmul(x, x), x); }
__device__ float count_down(float x) { while (x != 0) x -= 1; return x; }
int main() { return 0; }
"""


def output(result, run=0):
    return result["runs"][run]["outputs"][0]


def ulp_errors(computed, exact):
    """Against exact values in float64, for finite results."""
    info = np.finfo(computed.dtype)
    exponents = np.clip(np.frexp(exact)[1] - 1, info.minexp, info.maxexp - 1)
    return np.abs(computed - exact) / np.ldexp(1.0, np.where(exact == 0, info.minexp, exponents) - info.nmant)


class Published(helper.TestCase):
    def check_worst(self, result, name):
        worst, error = PUBLISHED[name]
        self.assertTrue(result["runs"][0]["bit_exact"])
        self.assertEqual(abs(output(result)["sweep_worst"][0]["input"]), abs(float.fromhex(worst)))
        self.assertTrue(error - 0.01 < output(result)["max_ulp"] <= error)

    def test_the_emulator_finds_the_worst_cases_nearby(self):
        for name, (worst, _) in PUBLISHED.items():
            with self.subTest(name):
                ends = sorted(float.fromhex(worst) * factor for factor in (0.999, 1.001))
                self.check_worst(self.result("sweep", name, "--range", ",".join(map(repr, ends)), *ON_CPU), name)

    def test_a_gpu_finds_one_among_all_inputs(self):
        self.require_gpu()
        result = self.result("sweep", "expf", "--fmad=on")
        self.assertEqual(output(result)["count"], 2**32)
        self.check_worst(result, "expf")


class Library(helper.TestCase):
    def test_the_filter_agrees_with_mpfr_on_every_kind_of_input(self):
        for name in ("expf", "sinf"):
            fast, slow = (output(self.result("sweep", name, "--sample", 3000, "--reference", how, *ON_CPU))
                          for how in ("auto", "mpfr"))
            for figure in ("count", "correctly_rounded", "missed_zeros", "non_finite", "undecided"):
                self.assertEqual(fast[figure], slow[figure], figure)
            self.assertAlmostEqual(fast["max_ulp"], slow["max_ulp"], delta=2**-9)

    def test_a_sample_follows_its_seed_and_not_the_threads(self):
        results = [self.result("sweep", "expf", "--sample", 5000, "--seed", seed, "--threads", threads, *ON_CPU)
                   for seed, threads in ((1, 1), (1, 3), (2, 1))]
        self.assertEqual(results[0]["sampling"], {"checked": 5000, "total": 2**32, "unit": "inputs"})
        self.assertEqual(output(results[0]), output(results[1]))
        self.assertNotEqual(output(results[0])["hash"], output(results[2])["hash"])

    def test_a_nan_outside_the_domain_is_correct(self):
        result = self.result("sweep", "logf", "--range", "-1e-42,1e-42", "--max-ulp", 1, *ON_CPU)
        self.assertEqual((output(result)["count"], output(result)["non_finite"]), (2 * 714, 0))
        self.assertTrue(any(note.startswith("713 inputs") for note in result["notes"]))

    def test_a_limit_fails_and_the_worst_input_is_printed_and_plotted(self):
        done = self.fpverify("sweep", "expf", "--range", "-13.9,-13.89", "--max-ulp", 1.5, "--plot", "error.svg",
                             *ON_CPU, status=1)
        self.assertIn("-0x1.bcc73p+3", done.stdout)
        self.assertIn("<svg", (self.folder / "error.svg").read_text())

    def test_another_architecture_is_not_bit_exact(self):
        run = self.result("sweep", "__expf", "--arch", "sm_80", "--sample", 100, *ON_CPU)["runs"][0]
        self.assertFalse(run["bit_exact"])
        self.assertRegex(run["doubts"][0], r"^__expf: ex2\.approx.*sm_90")

    def test_a_name_without_f_is_f64(self):
        found = output(self.result("sweep", "exp", "--range", "-5,5", "--sample", 2000, *ON_CPU))
        self.assertEqual(found["type"], "f64")
        self.assertTrue(0.5 < found["max_ulp"] < 1.5)


class Own(helper.TestCase):
    def setUp(self):
        super().setUp()
        self.write("my functions.cu", FUNCTIONS)

    def test_builds_are_measured_side_by_side(self):
        result = self.result("sweep", "mine::less_one", "my functions.cu", "--range", "1.001,1.002", "--device", "cpu")
        first, last = np.array([1.001, 1.002], np.float32).view(np.int32)
        x = np.arange(first - 1, last + 2, dtype=np.int32).view(np.float32)
        x = x[(x.astype(float) >= 1.001) & (x.astype(float) <= 1.002)]
        exact = x.astype(float) ** 2 - 1
        fused, unfused = exact.astype(np.float32), x * x - np.float32(1)
        for run, computed in enumerate((fused, unfused)):
            errors, found = ulp_errors(computed, exact), output(result, run)
            self.assertEqual((found["count"], found["max_ulp"]), (len(x), errors.max()))
            self.assertAlmostEqual(found["mean_ulp"], errors.mean())
            self.assertTrue(1 <= found["p99"] / np.quantile(errors, 0.99, method="inverted_cdf") <= 1 + 1 / 32)
            self.assertEqual(found["sweep_worst"][0]["input"], x[errors.argmax()])
            for part in found["sweep_bins"]:
                self.assertEqual(part["max_ulp"], errors[(x >= part["from"]) & (x <= part["to"])].max())
            self.assertEqual(sum(part["count"] for part in found["sweep_bins"]), len(x))
        self.assertEqual(result["differences"][0]["differing"], (fused != unfused).sum())

    def test_every_half_is_taken(self):
        found = output(self.result("sweep", "cube", "my functions.cu", "--type", "f16", *ON_CPU))
        x = np.arange(2**16).astype(np.uint16).view(np.float16)
        with np.errstate(all="ignore"):
            computed, exact = x * x * x, x.astype(float) ** 3
        finite = np.isfinite(computed)
        self.assertEqual((found["count"], found["undecided"]), (2**16, 0))
        self.assertEqual(found["max_ulp"], ulp_errors(computed[finite], exact[finite]).max())

    def test_a_function_that_never_returns_is_stopped(self):
        self.refused("sweep", "count_down", "my functions.cu", "--range", "0.25,0.5", "--max-instructions", 100000,
                     *ON_CPU, saying="--max-instructions", status=3)

    def test_the_type_is_found_from_the_function(self):
        self.write("third.cuh", "__device__ double third(double x) { return x / 3; }")
        found = output(self.result("sweep", "third", "third.cuh", "--sample", 500, "--max-ulp", 0.5, *ON_CPU))
        self.assertEqual((found["type"], found["count"]), ("f64", 500))
        self.refused("sweep", "third", "third.cuh", "--type", "f32", *ON_CPU, saying="third does not return f32")


class Mistakes(helper.TestCase):
    def test_each_is_named(self):
        for words, saying in (
            (["expf", "--range", "2,1"], "--range 2,1"),
            (["expf", "--type", "i32"], "f32, f64, f16, bf16, e4m3 or e5m2"),
            (["expf", "--sample", 2**32 + 1], "2^32"),
            (["expf(x)+1"], "not a function's name"),
            (["gelu", "absent.cu"], "cannot read absent.cu"),
            (["expff"], "CUDA has no function expff"),
            (["powf"], "with one argument"),
        ):
            with self.subTest(words):
                self.refused("sweep", *words, *ON_CPU, saying=saying)
