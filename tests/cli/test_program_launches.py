"""Each launch of a whole program is measured from its own inputs, and the faults that only a program has are found."""
import json
import signal
import subprocess
from fractions import Fraction

import helper
import numpy as np

FOLDER = helper.SOURCE / "tests/programs"
LINES = helper.labels(FOLDER / "launches.cu")
DATA = (1 + float(np.float32(1) / np.float32(97)) * np.arange(64)).astype(np.float32)


def ulps(computed, exact):
    """The errors of f32 values against Fractions."""
    return [float(abs(Fraction(float(value)) - true) / Fraction(float(np.spacing(np.float32(float(true))))))
            for value, true in zip(computed, exact, strict=True)]


def outputs(result, run=0):
    return {(each["kernel"], each["name"] + " carried" * each.get("carried", False)): each
            for each in result["runs"][run]["outputs"]}


def findings(result):
    return [(each["cause"], each.get("kernel"), each.get("line")) for each in result["findings"]]


class Program(helper.TestCase):
    def words(self, scenario, *options):
        return ["program", "launches.cu", "--device", "cpu", "--json", self.folder / "result.json", *options, "--",
                *scenario.split()]

    def stored(self):
        return json.loads((self.folder / "result.json").read_text())

    def check(self, scenario, *options, status=0, explain=False):
        self.done = self.fpverify(*["explain"] * explain, *self.words(scenario, *options), status=status, cwd=FOLDER)
        return self.stored()


class Figures(Program):
    def test_figures_are_over_all_launches_and_the_worst_is_named(self):
        result = self.check("sound")
        scaled = outputs(result)["scale", "y"]
        factor = np.float32(0.3)
        errors = ulps(factor * DATA, [Fraction(float(factor)) * Fraction(float(x)) for x in DATA])
        self.assertEqual((scaled["launches"], scaled["worst_launch"], scaled["count"]), (5, 4, 5 * 64))
        self.assertAlmostEqual(scaled["max_ulp"], max(errors), 6)
        self.assertAlmostEqual(scaled["mean_ulp"], sum(errors) / (5 * 64), 6)
        self.assertEqual((scaled["worst"][0]["index"], scaled["worst"][0]["launch"]), (np.argmax(errors), 4))
        self.assertEqual((result["program"]["launches"], result["program"]["status"]), (6, 0))

    def test_the_host_keeps_standard_output(self):
        self.check("sound")
        self.assertRegex(self.done.stdout, r"\A0x1\.[0-9a-f]+p-9\n\Z")
        self.assertIn("MEASURED:", self.done.stderr)

    def test_json_alone_goes_to_standard_output(self):
        done = self.fpverify("program", "launches.cu", "--device", "cpu", "--json", "-", "--", "sound", cwd=FOLDER)
        self.assertEqual(json.loads(done.stdout)["program"]["checked"], 6)
        self.assertIn("p-9", done.stderr)

    def test_the_mirrors_give_the_figures_of_the_pipeline(self):
        for scenario in ("sound", "types", "pointers"):
            quick, whole = outputs(self.check(scenario)), outputs(self.check(scenario, "--reference", "mpfr"))
            self.assertEqual(quick.keys(), whole.keys())
            for name, output in quick.items():
                with self.subTest(scenario=scenario, output=name):
                    self.assertEqual([output[key] for key in ("hash", "count")],
                                     [whole[name][key] for key in ("hash", "count")])
                    self.assertAlmostEqual(output.get("max_ulp", 0), whole[name].get("max_ulp", 0), delta=0.002)

    def test_the_mirrors_find_what_the_pipeline_does_in_other_orders(self):
        def remarks(result):
            return (findings(result), result["warnings"], result["notes"], sorted(result["runs"][0].get("doubts", [])),
                    {name: (each["count"], each["undecided"]) for name, each in outputs(result).items()})

        for variant, sign in enumerate(("holds_for_one_order", "other places", "lacks_fence", "run first", "locks", "")):
            with self.subTest(variant=variant):
                quick, whole = (self.check(f"meeting {variant}", *options, status=int(variant == 3))
                                for options in ((), ("--reference", "mpfr")))
                self.assertEqual(remarks(quick), remarks(whole))
                self.assertIn(sign, json.dumps({key: value for key, value in quick.items() if value}))

    def test_a_limit_holds_an_atomic_sum_in_every_order(self):
        quick, whole = (outputs(self.check("sums", *options))["total", "sum"] for options in ((), ("--reference", "mpfr")))
        self.assertGreater(quick["worst_order"]["max_ulp"], quick["max_ulp"] + 0.5)
        for kind in ("noise", "worst_order"):
            self.assertAlmostEqual(quick[kind]["max_ulp"], whole[kind]["max_ulp"], delta=0.002)
        self.check("sums", "--max-ulp", quick["max_ulp"] + 0.25, status=1)

    def test_a_limit_holds_every_launch(self):
        self.assertEqual(self.check("sound", "--max-ulp", "0.5", "--kernel", "scale")["verdict"], "PASS")
        self.check("sound", "--max-ulp", "0.5", status=1)
        self.check("sound", "--max-ulp", "0.1", "--launches", "1-3")
        self.check("sound", "--max-ulp", "0.1", "--launches", "4", status=1)

    def test_what_is_left_out_is_said(self):
        result = self.check("sound", "--kernel", "diff*")
        self.assertEqual(list(outputs(result)), [("difference_of_squares", "y")])
        self.assertEqual(result["sampling"], {"checked": 1, "total": 6, "unit": "launches"})

    def test_a_choice_of_nothing_is_refused(self):
        for options, saying in ((("--kernel", "scael"), "scale, difference_of_squares"),
                                (("--launches", "7-"), "6 launches"),
                                (("--only", "z"), "'z'"), (("--launches", "3-2"), "--launches takes")):
            self.assertIn(saying, self.fpverify(*self.words("sound", *options), status=2, cwd=FOLDER).stderr)

    def test_no_launch_is_a_failure(self):
        self.assertFalse(self.check("idle", status=1)["passed"])

    def test_a_repeat_is_run_and_not_checked_again(self):
        result = self.check("repeats")
        self.assertEqual([result["program"][key] for key in ("launches", "checked", "repeated")], [102, 3, 99])
        self.assertEqual([float.fromhex(line) for line in self.done.stdout.split()],
                         [np.float32(0.3), np.float32(0.3) * np.float32(2)])

    def test_a_constant_is_an_input(self):
        self.assertEqual(self.check("constants")["program"]["checked"], 2)
        self.assertEqual(self.done.stdout, "2 2 2 2 3 2 ")

    def test_carried_error_is_against_all_the_steps(self):
        result = self.check("steps", "--carry")
        computed = DATA.copy()
        for _ in range(1000):
            computed += np.float32(0.1)
        errors = ulps(computed, [Fraction(float(x)) + 1000 * Fraction(float(np.float32(0.1))) for x in DATA])
        self.assertLessEqual(outputs(result)["add_to", "sums"]["max_ulp"], 0.5)
        self.assertGreater(max(errors), 100)
        self.assertAlmostEqual(outputs(result)["add_to", "sums carried"]["max_ulp"], max(errors), 2)

    def test_each_element_is_measured_in_its_own_type(self):
        result = self.check("types", "--max-ulp", "1.01")
        found = {name: (output["type"], output["count"]) for name, output in outputs(result).items()
                 if output["type"][0] == "f"}
        self.assertEqual(found, {("move", "bodies"): ("f64", 64), ("move", "bodies:f32"): ("f32", 64),
                                 ("split", "thirds"): ("f32", 64), ("split", "sevenths"): ("f64", 64),
                                 ("pack", "words"): ("f16", 64)})
        self.assertTrue(all(outputs(result)[name]["max_ulp"] > 0.2 for name in found))
        self.assertEqual((result["verdict"], result["warnings"]), ("PASS", []))

    def test_pointers_are_followed_wherever_they_are_kept(self):
        result = self.check("pointers", "--max-ulp", "0.5")
        self.assertEqual({name: output["count"] for name, output in outputs(result).items()},
                         {("walk", "list->values"): 40 * 64, ("disguised", "memory"): 64})
        self.assertTrue(result["runs"][0]["bit_exact"])
        self.assertEqual([float.fromhex(word) for word in self.done.stdout.split()], [np.float32(1) / np.float32(3)] * 2)

    def test_functions_are_called_through_addresses_that_come_from_elsewhere(self):
        result = self.check("functions")
        divisors = [3, 7] * 32
        errors = ulps(DATA / np.float32(divisors), [Fraction(float(x)) / d for x, d in zip(DATA, divisors, strict=True)])
        output = outputs(result)["call_both", "y"]
        self.assertEqual((findings(result), output["measured"]), ([], 64))
        self.assertAlmostEqual(output["max_ulp"], max(errors))


class Faults(Program):
    def test_use_after_free(self):
        result = self.check("after_free 0", status=1)
        self.assertEqual(findings(result), [("out-of-bounds", "scale", LINES["scaled"])])
        self.assertEqual(result["findings"][0]["launch"], 2)
        self.assertIn("'x', which has been freed", result["findings"][0]["message"])
        self.assertRegex(result["findings"][0]["message"],
                         rf"launch is at launches.cu:\d+. Its 'x' was freed at launches.cu:{LINES['freed']}$")
        for variant, label in ((1, "read back"), (2, "freed again")):
            result = self.check(f"after_free {variant}", status=1)
            self.assertEqual(findings(result), [("out-of-bounds", None, LINES[label])])
            self.assertIn(f"freed at launches.cu:{LINES['freed']}", result["findings"][0]["message"])
            self.assertEqual(self.done.stdout, "cudaErrorInvalidValue\n")

    def test_unset_memory_is_a_fault_once_it_is_used(self):
        for variant, launch in ((0, 2), (1, 3)):
            result = self.check(f"never_set {variant}", status=1)
            self.assertEqual(findings(result), [("uninitialised", "add_to", LINES["added"])])
            self.assertEqual(result["findings"][0]["launch"], launch)
            self.assertIn("byte 128 of", result["findings"][0]["message"])
        self.assertEqual(findings(self.check("never_set 4", status=1))[0][:2], ("uninitialised", "total"))
        self.assertEqual(self.check("never_set 2")["warnings"], [])
        result = self.check("never_set 3", "--max-ulp", "1")
        self.assertIn("copies 128 bytes", result["warnings"][0])
        self.assertEqual(result["verdict"], "MEASURED")

    def test_streams_that_nothing_orders_race(self):
        for variant, words in ((0, "launch 1 of scale at launches.cu:"), (1, "in another stream"),
                               (5, f"a memset at launches.cu:{LINES['cleared']}"), (6, "the host writes it")):
            with self.subTest(variant=variant):
                result = self.check(f"streams {variant}", status=1)
                self.assertEqual([each[:2] for each in findings(result)], [("race", "scale")])
                self.assertIn(words, result["findings"][0]["message"])

    def test_events_waits_other_bytes_and_atomics_are_no_race(self):
        for variant in (2, 3, 4):
            self.assertEqual(findings(self.check(f"streams {variant}")), [])

    def test_a_word_that_is_waited_for_is_no_race_and_orders_nothing_else(self):
        self.assertEqual(outputs(self.check("chained 0"))["chain", "counts"]["undecided"], 0)
        self.assertEqual(findings(self.check("chained 1", status=1)), [("race", "chain", LINES["unordered"])])

    def test_a_launch_that_fails_is_a_finding_and_the_host_hears_of_it(self):
        for variant, finding, heard in ((0, ("launch-error", "insist", LINES["asserted"]), "cudaErrorAssert"),
                                        (1, ("out-of-bounds", "scale", LINES["scaled"]), "cudaErrorIllegalAddress"),
                                        (2, ("launch-error", "scale", LINES["too large"]), "cudaSuccess")):
            self.assertEqual(findings(self.check(f"stops {variant}", status=1)), [finding])
            self.assertEqual(self.done.stdout.split()[-1], heard)

    def test_a_wait_for_later_work_is_not_blamed_on_the_kernel(self):
        done = self.fpverify(*self.words("stops 3", "--max-instructions", "10000"), status=3, cwd=FOLDER)
        self.assertIn("cannot wait for a later one", done.stderr)

    def test_a_host_that_fails_still_gets_its_report(self):
        for variant, status in ((4, 128 + signal.SIGSEGV), (5, 7)):
            result = self.check(f"stops {variant}", status=1)
            self.assertEqual((result["program"]["status"], outputs(result)["scale", "y"]["count"]), (status, 64))

    def test_an_interruption_gives_the_report_so_far(self):
        with subprocess.Popen([helper.FPVERIFY, *self.words("stops 6")], cwd=FOLDER, text=True, stdout=subprocess.PIPE,
                              stderr=subprocess.PIPE) as process:
            self.assertEqual(process.stdout.readline(), "cudaSuccess\n")
            process.terminate()
            self.assertIn("FAIL:", process.communicate(timeout=60)[1])
        result = self.stored()
        self.assertEqual((process.returncode, result["program"]["interrupted"], outputs(result)["scale", "y"]["count"]),
                         (1, True, 64))

    def test_hosts_that_part_ways_get_one_input_and_are_no_failure(self):
        done = subprocess.run([helper.FPVERIFY, *self.words("two_ways", "--fmad", "both")], cwd=FOLDER, input="1.1\n",
                              text=True, capture_output=True, timeout=helper.TIMEOUT_SECONDS, check=False)
        result = self.stored()
        self.assertEqual((done.returncode, done.stdout, result["program"]["status"]), (0, "fused\n", 0))
        self.assertEqual([(each["cause"], each["launch"], each["allowed"]) for each in result["findings"]],
                         [("host-divergence", 2, True)])
        self.assertEqual([outputs(result, run)["add_to", "sums"]["count"] for run in (0, 1)], [64, 0])
        self.assertNotIn("different data", json.dumps(result))

    def test_builds_are_not_blamed_for_a_host_that_gives_each_other_data(self):
        self.assertIn("had given them different data", " ".join(self.check("fickle", "--fmad", "both")["notes"]))


class Explain(Program):
    def test_the_cause_has_its_kernel_and_launch(self):
        result = self.check("sound", explain=True, status=1)
        self.assertEqual(findings(result), [("cancellation", "difference_of_squares", LINES["cancels"])])
        self.assertEqual(result["findings"][0]["launch"], 6)

    def test_a_sound_program_passes(self):
        self.assertEqual(self.check("types", explain=True)["verdict"], "PASS")

    def test_plain_data_is_said_and_tried_again(self):
        self.assertTrue(self.check("plain")["program"]["kernels"][0]["plain_data"])
        self.assertNotIn("plain_data", self.check("sound", "--launches", "1-3")["program"]["kernels"][0])
        result = self.check("plain", explain=True, status=1)
        self.assertEqual(findings(result), [("truncation", "count_up", LINES["cut"])])
        self.assertIn("With random floats", result["findings"][0]["message"])
