"""What the reference proves, estimates and leaves undecided in long runs. tests/truth has the estimates' accuracy."""
from fractions import Fraction

import helper
import numpy as np

SCHEMES = helper.SOURCE / "tests/truth/schemes.cu"
RATE = 0.1875


def bred(start, generations, bits):
    """The logistic map in fixed point."""
    one = 1 << bits
    values = [int(Fraction(value) * one) for value in start]
    for _ in range(generations):
        values = [31 * x * (one - x) // (8 * one) for x in values]
    return [x / one for x in values]


class Simulation(helper.TestCase):
    def simulate(self, kernel, *words, status=0):
        self.report = self.result("run", SCHEMES, "--kernel", kernel, "--fmad=on", "--device", "cpu", "--save", "saved",
                                  *words, status=status)
        return {output["name"]: output for output in self.report["runs"][0]["outputs"]}

    def assert_exact(self, name, wanted):
        np.testing.assert_allclose(self.load(f"saved/exact_{name}.npy").sum(axis=0), np.ravel(wanted), rtol=1e-11)

    def start(self, shape, dtype=np.float32):
        start = np.random.default_rng(5).uniform(0.25, 0.75, shape).astype(dtype)
        self.write("start.npy", start)
        return start.astype(np.float64)


class Stable(Simulation):
    def conduct(self, steps, *words):
        t = self.start((32, 32))
        outputs = self.simulate("conduct", "--grid", 32, "--block", 32, "--arg", "t=in:start.npy", "--arg",
                                "next=out:f32:32x32", "--arg", "copy=out:f32:32x32", "--arg", f"f32:{RATE}",
                                "--swap", "t,next", "--steps", steps, *words)
        for _ in range(steps):
            t = t + RATE * (sum(np.roll(t, by, axis) for by in (1, -1) for axis in (0, 1)) - 4 * t)
        self.assert_exact("next", t)
        self.assertEqual(outputs["next"]["undecided"], 0)
        return outputs

    def test_a_short_run_is_proven_and_a_long_one_estimated(self):
        self.assertEqual(self.conduct(80)["next"]["estimated"], 0)
        self.assertEqual(self.report["reference_bits"], 256)
        outputs = self.conduct(1500)
        self.assertEqual(outputs["next"]["estimated"], 1024)
        self.assertEqual(self.report["reference_bits"], 106)
        self.assertEqual(len(outputs["next"]["steps"]), 25)

    def test_proven_never_estimates(self):
        self.assertEqual(self.conduct(300)["next"]["estimated"], 1024)
        self.assertEqual(self.conduct(300, "--reference", "proven")["next"]["estimated"], 0)

    def test_estimates_do_not_depend_on_threads(self):
        self.conduct(400, "--threads", 1)
        first = self.load("saved/exact_next.npy")
        self.conduct(400, "--threads", 3)
        np.testing.assert_array_equal(self.load("saved/exact_next.npy"), first)

    def test_a_time_loop_inside_one_launch_is_estimated_too(self):
        t = self.start(256)
        outputs = self.simulate("conduct_inside", "--grid", 1, "--block", 256, "--arg", "t=inout:start.npy",
                                "--arg", f"f32:{RATE}", "--arg", "i32:3000")
        for _ in range(3000):
            t = t + RATE * (np.roll(t, 1) + np.roll(t, -1) - 2 * t)
        self.assertEqual(outputs["t"]["estimated"], 256)
        self.assert_exact("t", t)

    def test_a_node_that_is_zero_on_paper_gets_more_precision(self):
        half = self.start(15)
        self.write("start.npy", np.concatenate([[0], half, [0], -half[::-1]]).astype(np.float32))
        outputs = self.simulate("leap", "--grid", 1, "--block", 32, "--arg", "old=inout:start.npy", "--arg",
                                "u=inout:start.npy", "--arg", "f32:0.3", "--swap", "old,u", "--steps", 4000)
        self.assertEqual(outputs["old"]["undecided"], 0)
        self.assertEqual(list(self.load("saved/exact_old.npy")[0, ::16]), [0, 0])

    def test_growth_that_ends_is_not_taken_for_chaos(self):
        self.write("start.npy", np.sin(np.arange(32) * np.pi / 16).astype(np.float32))
        outputs = self.simulate("separate", "--grid", 1, "--block", 32, "--arg", "u=in:start.npy", "--arg",
                                "next=out:f32:32", "--swap", "u,next", "--steps", 3000)
        self.assertEqual((outputs["next"]["undecided"], self.report["warnings"]), (0, []))

    def test_a_limiter_on_flat_stretches_is_estimated_in_the_fast_tier(self):
        u = np.where((np.arange(128) >= 20) & (np.arange(128) < 50), 1.1, 0.3)
        self.write("start.npy", u)
        outputs = self.simulate("steepen", "--grid", 1, "--block", 128, "--arg", "u=in:start.npy", "--arg",
                                "next=out:f64:128", "--swap", "u,next", "--steps", 200, "--max-precision", 106)
        for _ in range(200):
            a, b = u - np.roll(u, 1), np.roll(u, -1) - u
            edge = u + np.divide(a * b, a + b, out=np.zeros(128), where=a * b > 0)
            u = u - 0.1 * (edge**2 - np.roll(edge, 1)**2) / 2
        self.assertEqual((outputs["next"]["estimated"], outputs["next"]["undecided"]), (128, 0))
        self.assert_exact("next", u)

    def test_a_true_tie_is_never_estimated(self):
        self.start(32)
        outputs = self.simulate("compare_means", "--grid", 1, "--block", 32, "--arg", "t=in:start.npy", "--arg",
                                "next=out:f32:32", "--arg", "has_grown=out:f32:32", "--arg", "f32:0.3",
                                "--swap", "t,next", "--steps", 1000)
        self.assertEqual(outputs["next"]["undecided"], 0)
        self.assertEqual(outputs["has_grown"]["undecided"], 32)


class Chaotic(Simulation):
    def breed(self, steps, generations, *words, status=0):
        self.x = self.start(32, np.float64)
        return self.simulate("breed", "--grid", 1, "--block", 32, "--arg", "x=inout:start.npy", "--arg",
                             f"i32:{generations}", "--steps", steps, *words, status=status)["x"]

    def test_it_gets_the_precision_that_it_needs(self):
        for steps, generations in ((700, 1), (1, 700)):
            self.assertEqual(self.breed(steps, generations, "--max-precision", 1024)["estimated"], 32)
            self.assert_exact("x", bred(self.x, 700, 2000))

    def test_beyond_the_limit_it_is_undecided_from_a_named_step(self):
        self.assertEqual(self.breed(2500, 1, "--max-precision", 256, status=1)["undecided"], 32)
        self.assertIn(self.report["undecided_from_step"], range(150, 400))
        self.assertRegex(" ".join(self.report["warnings"]), r"grows by about [01]\.\d+ bits a step")

    def test_a_loop_that_needs_more_precision_says_so(self):
        self.assertEqual(self.breed(1, 1000, "--max-precision", 256, status=1)["undecided"], 32)
        self.assertIn("higher --max-precision", " ".join(self.report["warnings"]))


class Proofs(Simulation):
    def test_intervals_narrower_than_a_ball_are_read_as_they_were_written(self):
        x = self.start(32, np.float64).astype(np.float32)
        self.write("start.npy", x)
        outputs = self.simulate("conduct_inside", "--grid", 1, "--block", 32, "--arg", "t=inout:start.npy", "--arg",
                                "f32:0.1", "--arg", "i32:4", "--reference", "mpfr", "--max-precision", 64)
        t = x.astype(np.float64)
        for _ in range(4):
            t = t + float(np.float32(0.1)) * (np.roll(t, 1) + np.roll(t, -1) - 2 * t)
        self.assertEqual(outputs["t"]["undecided"], 0)
        self.assert_exact("t", t)
