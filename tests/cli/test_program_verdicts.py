"""What a whole program's verdict says of carried error, infinities, orders of atomics, the heap and the launch to export."""
import json
import shlex
from fractions import Fraction

import helper
import numpy as np

SOURCE = helper.SOURCE / "tests/programs/verdicts.cu"
LINES = helper.labels(SOURCE)


class Program(helper.TestCase):
    def check(self, scenario: str, *options: str, status: int = 0, explain: bool = False) -> dict:
        self.done = self.fpverify(*["explain"] * explain, "program", SOURCE, "--device", "cpu", "--json", "r.json",
                                  *options, "--", *scenario.split(), status=status)
        self.last_line = self.done.stderr.splitlines()[-1]
        return json.loads((self.folder / "r.json").read_text())


class Carried(Program):
    def test_explain_fails_a_scheme_that_blows_up(self) -> None:
        result = self.check("heat 0.6", "--carry", explain=True, status=1)
        self.assertEqual(result["findings"], [])
        self.assertRegex(result["breaches"][0], "carried next in conduct: .* something magnifies them")
        self.assertRegex(self.last_line, r"^FAIL: the carried error is \S+ ULP after conduct")

    def test_and_passes_a_stable_one(self) -> None:
        self.assertEqual(self.check("heat 0.3", "--carry", explain=True)["verdict"], "PASS")

    def test_nothing_read_back_is_no_pass(self) -> None:
        self.assertEqual(self.check("unread 3", explain=True)["verdict"], "PASS")
        self.assertRegex(self.check("unread 3", "--carry", explain=True)["verdict"], "MEASURED")
        self.assertIn("no carried error was judged", self.last_line)
        self.check("unread 3", "--carry", "--max-ulp", "1", status=1)
        self.assertEqual(self.fpverify("report", "r.json", status=(0, 1)).stdout.splitlines()[-1], self.last_line)


class Verdicts(Program):
    def test_infinities_that_are_right_are_counted(self) -> None:
        [output] = self.check("unread 0")["runs"][0]["outputs"]
        self.assertEqual((output["infinities"], output["non_finite"]), (64, 0))
        self.assertRegex(self.done.stderr, r"\n  divide .* 64 infinite\n")
        self.assertIn("infinite, as the exact result is once rounded: 64", self.last_line)
        self.check("unread nan", status=1)
        self.assertRegex(self.done.stderr, r"\n  divide .* 64 input NaN\n")

    def test_a_value_that_the_order_decides_has_the_verdict_of_its_launch(self) -> None:
        whole = self.check("exchanged", explain=True, status=1)
        alone = self.result("explain", SOURCE, "--kernel", "exchange", "--grid", 8, "--block", 1, "--fmad=on", "--device",
                            "cpu", "--arg", "last=inout:rand:i32:1:zeros", status=1)
        for result in whole, alone:
            self.assertIn("1 element is undecided, and explain passes only what it can check", result["breaches"][-1])
            self.assertIn("several may set one value", result["warnings"][0])

    def test_the_export_is_of_the_launch_that_breaks_the_limit(self) -> None:
        for limit, launch in ("--max-ulp 16", 2), ("--max-scaled-ulp 0.8", 1), ("--rtol 2e-06", 2):
            with self.subTest(limit):
                [note] = self.check("two_errors", *limit.split(), "--export", "case", status=1)["notes"]
                self.assertRegex(note, f"^Launch {launch} is exported: fpverify run .* {limit}$")
                self.assertIn("is past a limit", self.fpverify(*shlex.split(note)[5:], "--device", "cpu", status=1).stdout)


def largest_error(exact: list[Fraction]) -> float:
    """In ULPs, of the nearest f32 to each."""
    nearest = [np.float32(float(value)) for value in exact]
    return max(float(abs(Fraction(float(near)) - value) / Fraction(float(np.spacing(near))))
               for near, value in zip(nearest, exact, strict=True))


class Heap(Program):
    def findings(self, scenario: str, explain: bool = False) -> list[tuple]:
        result = self.check(scenario, status=1, explain=explain)
        return [(each["cause"], each["kernel"], each["line"]) for each in result["findings"]]

    def test_objects_are_outputs_of_one_launch_and_inputs_of_the_next(self) -> None:
        result = self.check("objects 0", "--max-ulp", "8", "--carry")
        self.assertEqual((result["verdict"], result["warnings"], result["runs"][0]["bit_exact"]), ("PASS", [], True))
        made, measured, carried = result["runs"][0]["outputs"]
        self.assertEqual([(each["name"], each["count"]) for each in (made, measured, carried)],
                         [("heap", 64), ("areas", 64), ("areas", 64)])
        sizes = [Fraction(i + 1, 7) for i in range(64)]
        stored = [Fraction(float(np.float32(float(size)))) for size in sizes]
        self.assertAlmostEqual(made["max_ulp"], largest_error(sizes), 6)
        self.assertAlmostEqual(measured["max_ulp"],
                               largest_error([size * (3 if i % 2 else size) for i, size in enumerate(stored)]), 6)
        self.assertGreater(carried["max_ulp"], measured["max_ulp"])

    def test_an_error_that_is_left_in_an_object_is_explained(self) -> None:
        self.assertEqual(self.findings("objects 1e4", explain=True), [("cancellation", "make", LINES["shifted"])])

    def test_faults_are_found_across_launches(self) -> None:
        self.assertEqual(self.findings("misused 0"), [("uninitialised", "use_spare", LINES["spare"])])
        self.assertEqual(self.findings("misused 1"), [("out-of-bounds", "use_spare", LINES["spare"])])

    def test_objects_that_cannot_be_matched_are_undecided(self) -> None:
        result = self.check("other_scratch", status=1)
        self.assertEqual([(each["name"], each["undecided"]) for each in result["runs"][0]["outputs"]], [("heap", 1)])
        self.assertIn("do not keep the same", "".join(result["warnings"]))
