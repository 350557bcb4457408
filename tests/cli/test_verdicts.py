"""PASS means that everything was measured and is right, and the last line says what limits it."""
import csv
import json

import helper
import numpy as np

KERNELS = helper.SOURCE / "tests/cli/zeros.cu"
ULP_FIGURES = {"max_ulp", "mean_ulp", "bias_ulp", "p50", "p90", "p99", "p999", "max_scaled_ulp", "correctly_rounded"}


def launch(kernel, *arguments, grid=1, block=32, command="run"):
    return (command, KERNELS, "--kernel", kernel, "--grid", grid, "--block", block, "--fmad=on", "--device", "cpu",
            *(word for argument in arguments for word in ("--arg", argument)))


class Verdicts(helper.TestCase):
    def last_line(self, *words, status=0):
        """That of a command, which `report` must repeat from the stored result."""
        line = self.fpverify(*words, "--json", "r.json", status=status).stdout.splitlines()[-1]
        self.assertEqual(self.fpverify("report", "r.json").stdout.splitlines()[-1], line)
        self.stored = json.loads((self.folder / "r.json").read_text())
        self.outputs = {output["name"]: output for output in self.stored["runs"][0]["outputs"]}
        return line

    def compare(self, computed, exact, *words, status=0):
        self.write("a.npy", np.array(computed, np.float32))
        self.write("b.npy", np.array(exact, np.float64))
        return self.last_line("compare", "a.npy", "b.npy", *words, status=status)

    def test_nothing_measured_fails_and_has_no_figures(self):
        self.assertRegex(self.compare([np.nan] * 3, [np.nan] * 3, status=1), "^FAIL: nothing was measured; 3 NaNs came")
        self.assertFalse(ULP_FIGURES & set(self.outputs["0"]))
        self.fpverify("report", "r.json", "-o", "r.csv")
        (row,) = csv.DictReader((self.folder / "r.csv").read_text().splitlines())
        self.assertEqual((row["max_ulp"], row["max_absolute"], row["input_nans"]), ("", "", "3"))
        for command in "run", "explain":
            line = self.last_line(*launch("idle", "in:rand:f32:32", "inout:rand:f32:32", command=command), status=1)
            self.assertEqual(line, "FAIL: nothing was measured.")

    def test_nans_from_the_inputs_limit_a_pass_and_are_no_errors_of_zero(self):
        line = self.compare([np.nan, np.nan, 1], [np.nan, np.nan, 1 + 2**-25], "--max-ulp", 1)
        self.assertRegex(line, "^PASS: .*; 2 NaNs came from the inputs.$")
        self.assertEqual([self.outputs["0"][key] for key in ("measured", "mean_ulp", "p50")], [1, 0.25, 0.25])

    def test_a_wrong_nan_or_infinity_fails_whatever_is_allowed(self):
        for wrong in np.nan, np.inf:
            self.assertIn("NaN or infinite: 1", self.compare([wrong, 1, 1], [1, 1, 1], status=1))
        self.write("x.npy", np.array([1e30] + [1] * 31, np.float32))
        self.last_line(*launch("divides", "in:x.npy", "out:f32:32", command="explain"), "--allow", "overflow", status=1)
        self.assertEqual([(f["cause"], f["allowed"]) for f in self.stored["findings"]], [("overflow", True)])

    def test_a_missed_zero_is_held_to_the_scaled_limit(self):
        self.compare([2**-23, 1, 1], [0, 1, 1], "--max-scaled-ulp", 1)
        self.compare([2**-21, 1, 1], [0, 1, 1], "--max-scaled-ulp", 1, status=1)

    def test_an_output_of_nothing_but_nans_is_not_within_a_limit(self):
        self.write("x.npy", np.array([np.nan] + [1] * 31, np.float32))
        words = launch("two_outputs", "in:x.npy", "out:f32:32", "total=out:f32:1")
        self.assertRegex(self.last_line(*words), "^MEASURED: .*nothing of output total was measured")
        self.last_line(*words, "--max-ulp", 1, status=1)

    def test_explain_fails_on_an_undecided_element_without_a_cause(self):
        words = ("ties", "in:rand:f32:32:positive", "out:f32:32")
        self.assertRegex(self.last_line(*launch(*words)), "^MEASURED: .*; 1 element is undecided.$")
        self.assertEqual(self.last_line(*launch(*words, command="explain"), status=1), "FAIL: 1 element is undecided.")

    def test_a_limit_holds_in_every_order(self):
        """In the first order the small terms are added up before they meet the large one."""
        self.write("x.npy", np.array([1] * 32 + [2**24], np.float32))
        words = launch("add_up", "in:x.npy", "total=out:f32:1", grid=33, block=1)
        self.assertIn("the largest error is 16.0 ULP", self.last_line(*words))
        self.assertEqual(self.outputs["total"]["max_ulp"], 0)
        for limit in ("--max-ulp", 15), ("--max-scaled-ulp", 15), ("--atol", 31):
            self.last_line(*words, *limit, "--allow", "atomic-order", status=1)
            self.assertIn("in another order", self.stored["breaches"][0])
        self.last_line(*words, "--max-ulp", 16)

    def test_a_sample_measures_no_total_but_all_else(self):
        for kernel in "largest", "swaps_in":
            for sample in 1, 2:
                words = launch(kernel, "in:rand:f32:8:positive", "y=out:f32:8", "total=out:i32:1", grid=8, block=1)
                line = self.last_line(*words, "--sample", sample, "--max-ulp", 1, status=1)
                self.assertIn(f"a sample of {sample} of 8 blocks", line)
                self.assertEqual((self.outputs["y"]["measured"], self.outputs["total"]["measured"]), (sample, 0))

    def test_an_output_that_the_sample_misses_is_not_within_a_limit(self):
        words = launch("only_in_the_middle", "in:rand:f32:8", "out:f32:8", "rare=out:f32:1", grid=8, block=1)
        self.assertIn("nothing of output rare", self.last_line(*words, "--sample", 2, "--max-ulp", 1, status=1))

    def test_a_stored_result_that_measured_nothing_is_shown_as_no_pass(self):
        self.write("old.json", json.dumps({
            "format": 1, "kind": "result", "passed": True, "device": "cpu", "explained": True, "runs": [
                {"build": "b", "bit_exact": True, "outputs": [{"name": "y", "count": 0, "max_ulp": 0, "mean_ulp": 0}]}]}))
        self.assertRegex(self.fpverify("report", "old.json").stdout.splitlines()[-1], "^MEASURED: .*nothing was measured")


class Samples(helper.TestCase):
    def test_one_block_is_checked_for_races_with_others(self):
        for kernel in "adds_without_atomics", "overlaps", "wraps", "smooths":
            with self.subTest(kernel):
                words = launch(kernel, "in:rand:f32:256", "inout:rand:f32:256", grid=8)
                self.assertEqual([f["cause"] for f in self.result(*words, "--sample", 1, status=1)["findings"]], ["race"])


class ConstantNans(helper.TestCase):
    def counts(self, kernel, x, *words, scalars=(), status):
        self.write("x.npy", x)
        result = self.result(*launch(kernel, "in:x.npy", "out:f32:32", *scalars), *words, status=status)
        output = result["runs"][0]["outputs"][0]
        return output["non_finite"], output["input_nans"]

    def test_one_is_wrong_whatever_other_nans_the_inputs_hold(self):
        x = np.linspace(-1, 0, 32, dtype=np.float32)
        for kernel in "pads_with_nan", "fills_bytes", "poisons":
            with self.subTest(kernel):
                self.assertEqual(self.counts(kernel, x, status=1), (8, 0))
                self.assertEqual(self.counts(kernel, np.where(np.arange(32) % 10, x, np.nan), status=1), (8, 3))
        self.assertEqual(self.counts("gathers", np.arange(-2, 30, dtype=np.int32), status=1), (2, 0))

    def test_one_that_answers_a_nan_of_the_inputs_is_right(self):
        x = np.linspace(-1, 0, 32, dtype=np.float32)
        x[[0, 9]] = np.nan
        self.assertEqual(self.counts("hands_on_nan", x, "--symbol", "bias=f32:nan", "--max-ulp", 0, scalars=["f32:nan"],
                                     status=0), (0, 4))
        self.assertEqual(self.counts("decodes", np.arange(96, 128, dtype=np.uint8), status=0), (0, 1))

    def test_explain_names_its_line(self):
        line = helper.labels(KERNELS)["poison"]
        result = self.result(*launch("poisons", "in:rand:f32:32", "out:f32:32", command="explain"), status=1)
        self.assertEqual([(f["cause"], f["line"], f["affected"]) for f in result["findings"]], [("invalid", line, 8)])


class StartsAsZeros(helper.TestCase):
    def causes(self, kernel, *words, y="out:f32:32", beta=0):
        arguments = ("in:rand:f32:32", y, f"f32:{beta}") if ":f32:" in y else (y,)
        findings = self.result(*launch(kernel, *arguments), *words, status=(0, 1))["findings"]
        self.assertTrue(all("inout:" in finding["remedy"] for finding in findings))
        return [finding["cause"] for finding in findings]

    def test_work_in_place_on_an_out_buffer_fails(self):
        for kernel in ("doubles", "exponentiates", "weighs", "rectifies", "leaks", "blends", "reverses", "centres",
                       "quantises", "chops", "saturates", "masks", "drops_out"):
            with self.subTest(kernel):
                self.assertEqual(self.causes(kernel, beta=0.5), ["uninitialised"])
        self.assertEqual(self.causes("hashes", y="out:i32:32"), ["uninitialised"])
        self.assertEqual(self.causes("squares_halves", y="out:f16:32"), ["uninitialised"])
        self.assertEqual(self.causes("doubles", "--steps", 3), ["uninitialised"])

    def test_accumulating_into_it_does_not(self):
        for kernel in ("blends", "adds", "subtracts", "keeps_maximum", "adds_atomically", "averages", "sums_in_a_register",
                       "running_mean", "clears_first", "keeps_minimum", "adds_some", "adds_nothing", "restarts_some",
                       "starts_with_a_zero_term", "normalises_a_sparse_histogram"):
            with self.subTest(kernel):
                self.assertEqual(self.causes(kernel), [])
        for kernel, y in ("counts", "out:i32:32"), ("flags", "out:i32:32"), ("adds_halves", "out:f16:32"):
            self.assertEqual(self.causes(kernel, y=y), [])

    def test_zeros_may_be_meant(self):
        self.assertEqual(self.causes("doubles", y="inout:rand:f32:32:zeros"), [])
        self.assertEqual(self.causes("blends", "--steps", 3, beta=0.5), [])
