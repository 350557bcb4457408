"""`fpverify explain` on schemes that run for many steps."""
import math
import shlex

import helper
import numpy as np

STEPS = helper.SOURCE / "tests/explain/steps.cu"
LINES = helper.labels(STEPS)
UNIT = "--arg 'x=inout:rand:f32:32:uniform(0.1,0.9)'"
FIELD = "--arg u=in:bump.txt:f32 --arg next=out:f32:32 --swap u,next"
STRING = "--arg old=inout:bump.txt:f32 --arg u=inout:bump.txt:f32 --swap old,u"
LORENZ = "--arg 'inout:rand:f32:32x3:uniform(5,20)' --arg f32:0.01"


def wave_growth(courant: float) -> float:
    half_trace = 2 * courant ** 2 - 1
    return half_trace + math.sqrt(half_trace ** 2 - 1)


# The kernel, its options, and its growth: the largest eigenvalue, or e to the Lyapunov exponent.
UNSTABLE = [
    ("breed", f"{UNIT} --arg f32:4 --steps 60", 2),
    ("breed", f"{UNIT} --arg f32:4 --steps 12", 2),
    ("breed", f"{UNIT} --arg f32:4 --steps 400 --max-precision 128", 2),
    ("breed_doubles", "--arg 'inout:rand:f64:32:uniform(0.1,0.9)' --arg f64:4 --steps 80", 2),
    ("breed_in_a_loop", "--arg out:f32:32 --arg i32:70", math.exp(0.64)),
    ("henon", "--arg 'inout:rand:f32:32:uniform(0,0.5)' --arg 'inout:rand:f32:32:uniform(0,0.1)' --steps 70",
     math.exp(0.419)),
    ("tent", f"{UNIT} --steps 60", 1.9),
    ("lorenz", f"{LORENZ} --arg i32:25 --steps 80", math.exp(0.25)),
    ("lorenz_by_midpoints", f"{LORENZ} --arg i32:1200 --max-precision 128", math.exp(0.00906)),
    ("diffuse", f"{FIELD} --arg f32:0.55 --steps 100", 1.2),
    ("diffuse", f"{FIELD} --arg f32:0.505 --steps 600", 1.02),
    ("diffuse", f"{FIELD} --arg f32:0.8 --steps 200", 2.2),  # on to infinities and NaNs
    ("diffuse_from_rest", "--arg u=in:rand:f32:32:zeros --arg next=out:f32:32 --swap u,next --arg f32:0.6 --steps 50",
     1.4),
    ("wave", f"{STRING} --arg f32:0.101 --arg f32:0.1 --steps 60", wave_growth(1.01)),
    ("thirds", "--arg in:rand:f32:32:positive --arg out:f32:32", 4),
]

# The kernel, its options, and the cause at the line that has its name, or at some line if none has.
STABLE = [
    ("diffuse", f"{FIELD} --arg f32:0.5 --steps 300 --max-ulp 1", "accumulation"),
    ("diffuse", "--arg u=in:rand:f32:32 --arg next=out:f32:32 --swap u,next --arg f32:0.6 --steps 100 --max-ulp 2",
     "accumulation"),  # the solution grows as fast as its error
    ("diffuse", "--arg u=in:sine.txt:f32 --arg next=out:f32:32 --swap u,next --arg f32:0.4 --steps 900 --max-ulp 2",
     "accumulation"),  # the solution decays beneath its error
    ("wave", f"{STRING} --arg f32:0.05 --arg f32:0.1 --steps 600", "accumulation"),
    ("wave", f"{STRING} --arg f32:0.1 --arg f32:0.1 --steps 600", "accumulation"),  # at its very limit
    ("wave_in_a_loop", "--arg in:bump.txt:f32 --arg out:f32:32 --arg i32:400", "accumulation"),
    ("wave_with_intensity", f"{STRING} --arg intensity=out:f32:32 --only intensity --steps 1000", "accumulation"),
    ("wave_in_doubles", f"{STRING} --steps 300", "truncation"),
    ("compound", f"{UNIT} --arg f32:0.02 --steps 2000 --max-ulp 4", "accumulation"),
    ("orbit", "--arg inout:bodies.txt:f32 --arg f32:0.05 --steps 600", "accumulation"),
    ("relax_to_a_poor_target", f"{UNIT} --arg 'in:rand:f32:32:uniform(0.001,0.01)' --steps 100", "cancellation"),
    ("relax_to_a_long_sum", f"{UNIT} --arg 'in:rand:f32:32:uniform(1,2)' --steps 8", "accumulation"),
    ("spin", f"{UNIT} --arg 'in:rand:f32:32:uniform(1e4,9e4)' --steps 100", "approximation"),
    ("polygon", "--arg out:f32:1 --block 1", "cancellation"),
    ("series", "--arg 'in:rand:f32:32:uniform(8,12)' --arg out:f32:32", "cancellation"),
]


class ExplainSteps(helper.TestCase):
    def explain(self, kernel, options, **how):
        angles = [2 * math.pi * i / 32 for i in range(32)]
        for name, values in (("bump", [math.exp(math.cos(angle + 0.3)) for angle in angles]),
                             ("sine", [math.sin(angle + 0.3) for angle in angles]),
                             ("bodies", [x for i in range(32) for x in (1 + i / 97, 0.1, 0.05, 0.93)])):
            (self.folder / f"{name}.txt").write_text("\n".join(map(str, values)))
        block = [] if "--block" in options else ["--block", 32]
        return self.result("explain", STEPS, "--kernel", kernel, "--device", "cpu", "--grid", 1, *block,
                           *shlex.split(options), **{"status": (0, 1)} | how)

    def test_an_instability_is_given_its_update_and_its_growth(self):
        for kernel, options, growth in UNSTABLE:
            with self.subTest(kernel=kernel, options=options):
                result = self.explain(kernel, options, status=1)
                self.assertEqual([(each["cause"], each["line"]) for each in result["findings"]],
                                 [("instability", LINES[kernel.removesuffix("_doubles")])])
                self.assertEqual(result.get("unexplained", 0), 0)
                value, = result["findings"][0]["instance"]["values"]
                self.assertAlmostEqual(math.log(value["value"]) / math.log(growth), 1, delta=0.15)

    def test_a_recurrence_with_no_inputs_is_followed_from_its_first_rounding(self):
        finding, = self.explain("moments", "--block 1 --arg out:f32:16 --arg i32:16")["findings"]
        self.assertEqual((finding["cause"], finding["line"]), ("instability", LINES["moments"]))
        self.assertIn("first roundings", finding["experiment"]["change"])
        first, last = (int(word) for word in finding["instance"]["text"].split() if word.isdigit())
        self.assertTrue(first < finding["instance"]["values"][0]["value"] < last)  # round n multiplies by n

    def test_other_errors_are_no_instability(self):
        for kernel, options, cause in STABLE:
            with self.subTest(kernel=kernel, options=options):
                result = self.explain(kernel, options, status=1)
                self.assertEqual({(each["cause"], LINES.get(kernel) and each["line"]) for each in result["findings"]},
                                 {(cause, LINES.get(kernel))})
                self.assertEqual(result.get("unexplained", 0), 0)

    def test_outputs_that_are_not_judged_get_no_cause(self):
        result = self.explain("breed_and_halve", f"{UNIT} --arg half=inout:rand:f32:32 --steps 60 --only half",
                              status=0)
        self.assertEqual(result["findings"], [])

    def test_estimated_elements_are_judged_at_their_own_scale(self):
        result = self.explain("wave", f"{STRING} --arg f32:0.05 --arg f32:0.1 --steps 5000", status=1)
        output = result["runs"][0]["outputs"][0]
        self.assertEqual(output["estimated"], 32)
        finding, = result["findings"]
        self.assertEqual((finding["cause"], finding["experiment"]["change"]),
                         ("accumulation", "only the state rounded"))
        worst = max(each["max_scaled_ulp"] for run in result["runs"] for each in run["outputs"])
        self.assertTrue(worst / 16 < finding["experiment"]["before"] <= worst)

    def gas(self, velocity_type):
        """The launch of a sound wave, and its pressure."""
        pressure = (1000 + np.exp(np.cos(np.arange(32) * math.pi / 16 + 0.3))).astype(np.float32)
        self.write("p.npy", pressure)
        return f"--arg p=inout:p.npy --arg v=inout:rand:{velocity_type}:32:zeros --steps 200 --fmad=on", pressure

    def test_the_experiment_rounds_a_field_that_has_no_wrong_element(self):
        options, start = self.gas("f32")

        def velocity(stored_as):
            p, v = start.astype(float), np.zeros(32)
            for _ in range(200):
                p = (p - (v - np.roll(v, 1)) / 4).astype(stored_as).astype(float)
                v = (v - (np.roll(p, -1) - p) / 4).astype(stored_as).astype(float)
            return v

        exact = velocity(float)
        wanted = abs(velocity(np.float32) - exact).max() / np.spacing(np.float32(abs(exact).max()))
        result = self.explain("sound", options, status=1)
        self.assertLess(result["runs"][0]["outputs"][0]["max_ulp"], 16)
        finding, = result["findings"]
        self.assertEqual((finding["cause"], finding["line"]), ("accumulation", LINES["sound"]))
        self.assertAlmostEqual(finding["experiment"]["after"] / wanted, 1, delta=0.01)
        self.assertIn("another formula would gain little", finding["message"])
        self.assertIn(f"steps.cu:{LINES['sound_with_doubles']}.", finding["message"])

    def test_a_narrow_field_is_blamed_for_the_error_of_a_wide_one(self):
        finding, = self.explain("sound_with_doubles", self.gas("f64")[0], status=1)["findings"]
        self.assertEqual((finding["cause"], finding["line"]), ("truncation", LINES["sound_with_doubles"]))
        self.assertIn("rounded to f32", finding["message"])

    def test_a_field_that_only_later_lines_read_is_state(self):
        options = f"--arg 'inout:rand:f32:32:uniform(999,1001)' {UNIT} --steps 20"
        finding, = self.explain("sound_from_a_copy", options, status=1)["findings"]
        self.assertEqual(finding["experiment"]["change"], "only the state rounded")
        self.assertIn("another formula would gain little", finding["message"])

    def test_an_iteration_within_a_step_is_no_state(self):
        options = f"{UNIT} --arg 'in:rand:f32:32:uniform(1e-4,1e-3)' --steps 200"
        findings = self.explain("relax_to_a_poor_root", options, status=1)["findings"]
        self.assertTrue(findings)
        self.assertNotIn("only the state rounded", [each["experiment"]["change"] for each in findings])

    def test_a_map_that_settles_down_passes(self):
        self.assertEqual(self.explain("breed", f"{UNIT} --arg f32:3.2 --steps 100", status=0)["findings"], [])
