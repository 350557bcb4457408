"""The built-ins from end to end: builds, limits, steps and saved files."""
import json

import helper
import numpy as np
import oracle


def figures(result, key):
    return {run["build"]: run["outputs"][0][key] for run in result["runs"]}


class Builtins(helper.TestCase):
    def saved(self, *words):
        return self.result(*words, "--save", ".")

    def input(self, position):
        return oracle.rationals(self.load(f"input_{position}.npy"))

    def test_matmul_in_every_arithmetic(self):
        result = self.saved("matmul", "--size", "7,9,33", "--arith", "all")
        self.assertEqual([run["build"] for run in result["runs"]],
                         [f"{arith}.fmad-{state}" for arith in ("plain", "mul-add", "fma", "compensated")
                          for state in ("on", "off")])
        oracle.check_output(self, result, self.folder, "2", (self.input(0) @ self.input(1)).flat)
        for difference in result["differences"]:
            first, second = (self.load(f"{difference[side]}_2.npy") for side in ("first", "second"))
            self.assertEqual(difference["differing"], np.sum(first != second))

    def test_a_stencil_step_is_measured_as_a_shorter_run_would_be(self):
        options = ("stencil", "--size", "19,11", "--points", "9", "--type", "f64")
        result = self.saved(*options, "--steps", "4")
        grid, weights = self.input(0), self.input(1)
        for _ in range(4):
            grid[1:-1, 1:-1] = [[(grid[y:y + 3, x:x + 3] * weights).sum() for x in range(17)] for y in range(9)]
        oracle.check_output(self, result, self.folder, "2", grid.flat)
        shorter = figures(self.result(*options, "--steps", "2"), "mean_ulp")
        for build, steps in figures(result, "steps").items():
            self.assertEqual([step["step"] for step in steps], [1, 2, 3, 4])
            self.assertAlmostEqual(steps[1]["mean_ulp"], shorter[build], places=6)

    def test_zero(self):
        result = self.saved("zero", "--size", "500")
        a, b, c, d = self.input(0)
        oracle.check_output(self, result, self.folder, "1", a * b - c * d)

    def test_fmad_and_build_together(self):
        for words, builds in (((), ["fmad-on", "fmad-off"]), (("--fmad", "off"), ["fmad-off"]),
                              (("--build", "fmad-off,fmad-on"), ["fmad-off", "fmad-on"]),
                              (("--fmad=on", "--build", "fmad-off"), ["fmad-on", "fmad-off"])):
            self.assertEqual(list(figures(self.result("zero", "--size", "8", *words), "count")), builds)

    def test_each_limit_passes_above_its_figure_and_fails_below(self):
        options = ("matmul", "--size", "16", "--input", "positive", "--fmad=off")
        output = self.saved(*options)["runs"][0]["outputs"][0]
        exact = self.load("exact_2.npy").sum(axis=0)
        error = np.abs(self.load("fmad-off_2.npy").ravel() - exact)
        for option, figure in (("--max-ulp", output["max_ulp"]), ("--max-scaled-ulp", output["max_scaled_ulp"]),
                               ("--atol", error.max()), ("--rtol", (error / exact).max())):
            self.fpverify(*options, option, figure * 1.001, status=0)
            self.fpverify(*options, option, figure * 0.999, status=1)

    def test_threads_change_nothing_and_the_seed_changes_the_input(self):
        options = ("stencil", "--size", "300", "--steps", "2", "--device", "cpu")
        one, three, other = (self.result(*options, *words)
                             for words in (("--threads", 1), ("--threads", 3), ("--seed", 2)))
        self.assertEqual((one["runs"], one["input_hash"]), (three["runs"], three["input_hash"]))
        self.assertNotEqual(one["input_hash"], other["input_hash"])

    def test_no_build_is_called_closer_within_the_noise(self):
        result = self.result("zero", "--size", "500")
        gap = abs(np.subtract(*figures(result, "mean_ulp").values()))
        for noise, called_closer in (0.9 * gap, True), (1.1 * gap, False):
            result["runs"][0]["outputs"][0]["noise"] = {"runs": 4, "mean_ulp": noise}
            text = self.fpverify("report", self.write("r.json", json.dumps(result))).stdout
            self.assertEqual("closer to the truth: norm" in text, called_closer)

    def test_the_gpu_gives_the_emulators_bits(self):
        self.require_gpu()
        on_gpu, on_cpu = (self.result("matmul", "--arith", "all", "--device", device) for device in ("gpu", "cpu"))
        self.assertEqual(on_gpu["device"], "gpu")
        self.assertEqual(figures(on_gpu, "hash"), figures(on_cpu, "hash"))


class Arrays(helper.TestCase):
    def output(self, *words, **how):
        return self.result(*words, **how)["runs"][0]["outputs"][0]

    def test_compare_counts_ulps(self):
        self.write("ours.npy", np.float32([1, 1 + 2**-22, 3, 1e-3]))
        self.write("true.npy", np.float64([1, 1, 3 + 2**-24, 0]))
        result = self.result("compare", "ours.npy", "true.npy")
        output = result["runs"][0]["outputs"][0]
        self.assertEqual([output[key] for key in ("max_ulp", "mean_ulp", "correctly_rounded", "missed_zeros")],
                         [2, 0.75, 2, 1])
        self.assertFalse(result.get("warnings"))
        self.fpverify("compare", "ours.npy", "true.npy", "--max-ulp", "100", status=1)

    def test_text_and_raw_files_take_a_type(self):
        self.write("ours.csv", "0.1,0.2\n")
        self.write("ours.bin", np.float32([0.1, 0.2]).tobytes())
        self.write("true.bin", np.float64([0.1, 0.2]).tobytes())
        for ours in (("ours.csv:f32",), ("ours.bin", "--type", "f32", "--shape", "1x2")):
            self.assertAlmostEqual(self.output("compare", *ours, "true.bin:f64")["max_ulp"], 0.2, places=6)

    def test_a_coarse_reference_is_called_so(self):
        values = np.random.default_rng(1).random(200).astype(np.float32)
        self.write("single.npy", values)
        self.write("widened.npy", values.astype(np.float64))
        for reference in "single.npy", "widened.npy":
            self.assertIn("too coarse", self.fpverify("compare", "single.npy", reference).stdout)

    def test_a_transposed_array_is_refused(self):
        self.refused("compare", self.write("a.npy", np.ones((3, 4))), self.write("b.npy", np.ones((4, 3))),
                     saying="3x4, but the reference 4x3")

    def test_saved_files_give_the_same_figures_again(self):
        direct = self.output("matmul", "--size", "5,6,40", "--type", "f64", "--fmad=on", "--save", ".")
        for words in (("compare", "fmad-on_2.npy", "exact_2.npy"),
                      ("matmul", "--a", "input_0.npy", "--b", "input_1.npy", "--result", "fmad-on_2.npy")):
            self.assertAlmostEqual(self.output(*words)["mean_ulp"], direct["mean_ulp"], places=3)
        self.refused("matmul", "--a", "input_0.npy", "--b", "input_1.npy", "--result", "input_0.npy",
                     saying="the product of --a and --b is 5x6")
