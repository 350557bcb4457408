"""What reports, files and suites say of exact values that are estimated."""
import csv
import json

import helper
import numpy as np

# The enclosures grow step after step, though the scheme is stable: a proof takes over 500 bits.
HEAT = """
__global__ void conduct(const float *t, float *next)
{
    const int i = threadIdx.x;
    next[i] = t[i] + 0.2f * (t[(i + 31) % 32] + t[(i + 1) % 32] - 2 * t[i]);
}
"""
STEPS = 1000
LAUNCH = f"run k.cu --fmad=on --grid=1 --block=32 --arg t=in:t.npy --arg next=out:f32:32 --swap t,next --steps {STEPS}"


class Estimated(helper.TestCase):
    def setUp(self):
        super().setUp()
        self.start = np.linspace(1, 2, 32, dtype=np.float32)
        self.write("t.npy", self.start)
        self.write("k.cu", HEAT)

    def test_they_are_measured_saved_and_named(self):
        text = self.fpverify(*LAUNCH.split(), "--max-precision=256", "--max-ulp=1000", "--json=r.json", "--save=s",
                             "--plot=r.csv").stdout
        self.assertRegex(text, r"reference +estimated, from")
        self.assertRegex(text.splitlines()[-1], r"^PASS: .*32 exact values are estimated, not proven")
        (output,) = json.loads((self.folder / "r.json").read_text())["runs"][0]["outputs"]
        self.assertEqual((output["estimated"], output["measured"]), (32, 32))
        with (self.folder / "r.csv").open(newline="") as file:
            self.assertEqual(next(csv.DictReader(file))["estimated"], "32")
        t = self.start.astype(np.float64)
        for _ in range(STEPS):
            t = t + float(np.float32(0.2)) * (np.roll(t, 1) + np.roll(t, -1) - 2 * t)
        np.testing.assert_allclose(self.load("s/exact_next.npy").sum(axis=0), t, rtol=1e-11)

    def test_a_suite_passes_them_and_takes_a_proof_for_the_same_answer(self):
        self.write("a.suite", f"[heat]\ncommand = {LAUNCH}\nmax-precision = 256\n")
        self.fpverify("regress", "a.suite", "--update")
        self.assertRegex(self.fpverify("regress", "a.suite", "--junit=j.xml").stdout, r"PASS: .*estimated, not proven")
        self.assertIn("estimated, not proven", (self.folder / "j.xml").read_text())
        self.write("a.suite", f"[heat]\ncommand = {LAUNCH}\nreference = proven\n")
        (case,) = self.result("regress", "a.suite")["cases"]
        self.assertEqual((case["outcome"], case.get("qualifications")), ("same", None))
