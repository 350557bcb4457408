"""`fpverify explain`: the cause, the line and the proof."""
import re
import shlex
from pathlib import Path
from typing import NamedTuple

import helper

TWINS = helper.SOURCE / "data/examples/twins.cu"
KINDS = helper.SOURCE / "tests/explain/kinds.cu"
CAUSES = ("out-of-bounds race aliasing uninitialised warp-mask unwritten instability overflow underflow "
          "invalid atomic-order contraction branch-flip cancellation accumulation approximation truncation").split()


class Marked(NamedTuple):
    launch: list[str]
    blamed: list[tuple[str, int | None]]


def marked_kernels(path: Path) -> dict[str, Marked]:
    """Each kernel that follows a launch comment, with the causes that its comments name."""
    kernels, marks, launch, name = {}, [], None, None
    for number, text in enumerate(path.read_text().splitlines(), 1):
        if found := re.match(r"// launch: (.*)", text):
            launch = shlex.split(found[1])
        if (found := re.match(r"__global__ void (\w+)", text)) and launch:
            name = found[1]
            kernels[name], launch = Marked(launch, []), None
        if (found := re.search(r" // ([a-z-]+)(?:, from (\w+))?$", text)) and found[1] in CAUSES:
            marks.append((found[2] or name, found[1], None if found[1] == "unwritten" else number))
    for owner, cause, line in marks:
        kernels[owner].blamed.append((cause, line))
    return kernels


def blamed(result: dict) -> list[tuple[str, int | None]]:
    return [(finding["cause"], finding.get("line")) for finding in result["findings"]]


class Explain(helper.TestCase):
    def explain(self, path, kernel, *words, **how):
        launch = [] if "--grid" in words else marked_kernels(path)[kernel.removesuffix("_mended")].launch
        result = self.result("explain", path, "--kernel", kernel, "--device", "cpu", *launch, *words,
                             **{"status": (0, 1)} | how)
        del result["seconds"], result["command"]
        return result

    def one_warp(self, kernel, *words):
        return self.explain(KINDS, kernel, "--grid", 1, "--block", 32, *words)

    def test_every_cause_is_blamed_and_its_twin_is_clean(self):
        kernels = marked_kernels(TWINS)
        self.assertEqual([kernel.blamed[0][0] for kernel in kernels.values()], CAUSES)
        for name, kernel in kernels.items():
            with self.subTest(name):
                self.assertEqual(blamed(self.explain(TWINS, name, status=1)), kernel.blamed)
                mended = self.explain(TWINS, f"{name}_mended", status=0)
                self.assertEqual((mended["findings"], mended.get("unexplained", 0)), ([], 0))

    def test_the_labelled_cases(self):
        for case in helper.CASES.glob("*/about.txt"):
            labels = dict(re.findall(r"^(cause|line): *(\S+)", case.read_text(), re.M))
            if "cause" not in labels:
                continue
            with self.subTest(case.parent.name):
                found = blamed(self.result("explain", *helper.case_launch(case.parent), "--device", "cpu",
                                           cwd=case.parent, status=int(labels["cause"] != "none")))
                cause, line = found[0] if found else ("none", None)
                self.assertEqual((cause, str(line)), (labels["cause"], labels.get("line", str(line))))

    def test_kernels_that_are_easily_misjudged(self):
        for name, kernel in marked_kernels(KINDS).items():
            with self.subTest(name):
                result = self.explain(KINDS, name)
                self.assertEqual((blamed(result), result.get("unexplained", 0)), (kernel.blamed, 0))

    def test_a_finding_has_an_instance_a_proof_and_a_remedy(self):
        finding, = self.explain(TWINS, "small_root")["findings"]
        values = {value["name"]: value["value"] for value in finding["instance"]["values"]}
        self.assertEqual(values["a"] - values["b"], values["computed"])
        self.assertAlmostEqual(values["exact"], (values["b"] ** 2 - 4) ** 0.5 - values["b"], places=12)
        self.assertGreater(finding["affected"], 56)
        self.assertGreater(finding["experiment"]["before"], 1000)
        self.assertLess(finding["experiment"]["after"], 1)
        self.assertIn("Rearrange", finding["remedy"])

    def test_consequences_are_folded_into_their_root(self):
        for path, kernel, cause, text in ((KINDS, "guarded_length", "branch-flip", "square > 0"),
                                          (TWINS, "intervals", "cancellation", "end - start")):
            finding, = self.explain(path, kernel)["findings"]
            self.assertEqual(finding["consequences"], [f"{cause} at {path}:{helper.line_of(path, text)}"])

    def test_one_write_is_one_race(self):
        relax = helper.SOURCE / "data/examples/relax.cu"
        result = self.result("explain", relax, "--kernel", "relax_in_place", "--args", relax.with_suffix(".args"),
                             "--arg", "inout:rand:f32:64x64", "--arg", "i32:64", "--device", "cpu", status=1)
        self.assertEqual(blamed(result), [("race", helper.line_of(relax, "u[y * n + x] = "))])
        self.assertEqual(result["findings"][0]["affected"], 62 * 62)

    def test_atomics_give_their_spread(self):
        finding, = self.explain(TWINS, "total_charge")["findings"]
        least, most, exact = (value["value"] for value in finding["instance"]["values"])
        self.assertEqual(least, 3e7)  # where the large term comes first, it absorbs every other
        self.assertAlmostEqual(most, exact, delta=4)
        self.assertEqual(finding["experiment"]["after"], 0)

    def test_small_results_of_large_terms_get_a_note(self):
        result = self.explain(KINDS, "signed_average", status=0)
        self.assertGreater(result["runs"][0]["outputs"][0]["max_ulp"], 16)
        self.assertIn("ill-conditioned", " ".join(result["notes"]))

    def test_the_limit_decides_what_is_wrong(self):
        self.assertEqual(blamed(self.explain(TWINS, "elapsed", "--max-ulp", 1e6, status=0)), [])

    def test_only_the_fusion_that_matters_is_named(self):
        result = self.one_warp("two_fusions", "--arg", "in:rand:f32:64:uniform(1,2)", "--arg", "out:f32:32")
        line, = result["fusion_lines"]
        self.assertEqual((line["line"], result["findings"]), (helper.line_of(KINDS, "doubled * x[T] + 0.3f"), []))
        self.assertIn("__fmaf_rn", line["pin"])

    def test_contraction_is_found_in_one_build_alone(self):
        self.assertEqual(blamed(self.explain(TWINS, "self_product", "--fmad=on")),
                         marked_kernels(TWINS)["self_product"].blamed)

    def test_a_cause_in_one_build_names_it(self):
        result = self.one_warp("sine", "--arg", "in:rand:f32:32:uniform(1000,9000)", "--arg", "out:f32:32",
                               "--build", "fmad-off,fast=--use_fast_math --fmad=false")
        self.assertEqual(blamed(result), [("approximation", helper.line_of(KINDS, "2 + sinf"))])
        self.assertEqual(result["findings"][0]["build"], "fast")
        self.assertIn("Fusion alone does not explain", " ".join(result["notes"]))

    def test_errors_are_followed_through_launches(self):
        result = self.one_warp("squares", "--arg", "in:rand:f32:32:uniform(1.0001,1.001)", "--arg", "y=out:f32:32",
                               "--then", "--kernel", "less_one", "--grid", 1, "--block", 32, "--arg", "use:y")
        finding, = result["findings"]
        self.assertEqual((finding["cause"], finding["line"]), ("cancellation", helper.line_of(KINDS, "y[T] -= 1")))
        self.assertIn(f"kinds.cu:{helper.line_of(KINDS, 'y[T] = x[T] * x[T];')}", finding["message"])

    def test_what_no_rule_proves_is_not_guessed_at(self):
        words = ("explain", "kernel.cu", "--grid", 1, "--block", 256, "--arg", "in:x.npy", "--arg", "out:u32:18x256")
        text = self.fpverify(*words, "--device", "cpu", cwd=helper.CASES / "edge-values", status=1).stdout
        self.assertIn("no cause could be proven", text)
        self.assertNotIn("PASS", text)

    def test_lines_count_operations_and_lost_bits(self):
        lines = {line["line"]: line for line in self.explain(TWINS, "small_root", "--lines")["lines"]}
        subtraction = lines[helper.line_of(TWINS, "root - p")]
        self.assertEqual((subtraction["operations"], subtraction.get("max_rounding_ulp", 0)), (64, 0))
        self.assertIn(subtraction["cancelled_bits"], (13, 14))  # log2(p / (2 / p)) for p up to 200
        self.assertTrue(0.4 < lines[helper.line_of(TWINS, "sqrtf(p * p - 4)")]["max_rounding_ulp"] <= 0.5)

    def test_threads_and_vectors_change_nothing(self):
        words = ("explain", "zero", "--size", 20000, "--lines", "--device", "cpu")
        results = [self.result(*words, "--threads", threads, status=1, env={"FPVERIFY_SIMD": level})
                   for threads, level in ((1, "baseline"), (3, "avx2"), (8, "avx512"))]
        self.assertIn("cancellation", [cause for cause, _ in blamed(results[0])])
        for key in ("findings", "fusion_lines", "lines", "notes"):
            self.assertEqual([result[key] for result in results[1:]], [results[0][key]] * 2)

    def test_a_large_launch_is_traced_in_part(self):
        result = self.result("explain", "matmul", "--size", 160, "--device", "cpu")
        self.assertEqual(result["findings"], [])
        self.assertRegex(" ".join(result["notes"]), "blocks with the worst were traced.*ill-conditioned")
