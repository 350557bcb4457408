"""The outcome `different`: the baseline's inputs give another exact result."""
import json
from xml.etree import ElementTree

import helper

SMOOTH = """
__global__ void smooth(const float *u, float *v)
{
    const int n = 4096, i = blockIdx.x * 256 + threadIdx.x;
    const float w = u[(i + n - 1) %% n], c = u[i], e = u[(i + 1) %% n];
    %s
}
"""
RIGHT = "if (i > 0) v[i] = 0.3f * (w + c + e);"
LAUNCH = "run k.cu --fmad=on --grid=16 --block=256 --arg u=in:rand:f32:4096:positive --arg v=inout:rand:f32:4096:positive"


class Different(helper.TestCase):
    def night(self, body, *words, options="", status=0):
        self.write("k.cu", SMOOTH % body)
        self.write("a.suite", f"[smooth]\ncommand = {LAUNCH} {options}\ntolerance = 1000%\n")
        return self.result("regress", "a.suite", *words, status=status)["cases"][0]

    def test_the_same_real_numbers_are_no_difference(self):
        self.night(RIGHT, "--update")
        self.assertEqual(self.night("if (i > 0) v[i] = 0.3f * w + 0.3f * (e + c);")["outcome"], "changed")
        self.assertEqual(self.night(RIGHT + " else v[0] = v[0] + 0.0f;")["outcome"], "same")
        self.assertEqual(self.night(RIGHT, "--threads=3", options="--reference mpfr")["outcome"], "same")

    def test_other_inputs_are_no_difference(self):
        self.night(RIGHT, "--update", options="--swap u,v --steps 3")
        for options in ("--steps 3 --seed 2", "--steps 5"):
            self.assertEqual(self.night(RIGHT, options=f"--swap u,v {options}")["outcome"], "changed")

    def test_a_typo_fails_the_night_until_it_is_stored(self):
        self.night(RIGHT, "--update")
        typos = {"if (i > 0) v[i ^ (i > 1)] = 0.3f * (w + c + e);": "result",
                 "v[i] = 0.3f * (w + c + e);": "among elements 0 to 127",
                 "if (i > 0) v[i] = (i == 4000 ? 0.3000002f : 0.3f) * (w + c + e);": "among elements 3,968 to 4,095"}
        for typo, place in typos.items():
            case = self.night(typo, status=1)
            self.assertEqual(case["outcome"], "different")
            self.assertRegex(case["reasons"][0], f"^output v: .*{place}$")
        self.night(typo, "--update")
        self.assertEqual(self.night(typo)["outcome"], "same")

    def test_it_outranks_worse_and_better(self):
        self.night(RIGHT, "--update")
        self.assertEqual(self.night("if (i > 0) v[i] = c;", status=1)["outcome"], "different")
        case = self.night("if (i > 0) v[i] = (w + 1000 * c) - 1000 * c;", status=1)
        self.assertEqual(case["outcome"], "different")
        self.assertIn("max ULP", case["reasons"][1])

    def test_a_merge_finds_it_and_every_report_shows_it(self):
        self.night(RIGHT, "--update")
        self.write("k.cu", SMOOTH % RIGHT.replace("+ e", "+ w"))
        self.fpverify("regress", "a.suite", "--shard=1/1", "--baseline=none.json", "--json=1.json")
        text = self.fpverify("regress", "a.suite", "--merge=1.json", "--junit=j.xml", "--history=h.jsonl",
                             "--json=all.json", status=1).stdout
        self.assertIn("FAIL: 1 different.", text)
        self.assertEqual(ElementTree.parse(self.folder / "j.xml").find(".//failure").get("type"), "different")
        self.assertIn("1 different", self.fpverify("report", "h.jsonl").stdout)
        self.fpverify("report", "all.json", "-o", "all.html")
        self.assertIn("another exact result", (self.folder / "all.html").read_text())

    def test_an_old_baseline_gains_it_at_the_next_update(self):
        typo = RIGHT.replace("+ e", "+ w")
        self.night(RIGHT, "--update")
        baseline = json.loads((self.folder / "a.baseline.json").read_text())
        del baseline["cases"][0]["answers"]
        self.write("a.baseline.json", json.dumps(baseline))
        case = self.night(typo)
        self.assertEqual(case["outcome"], "changed")
        self.assertIn("--update", case["notes"][0])
        self.night(RIGHT, "--update")
        self.assertEqual(self.night(typo, status=1)["outcome"], "different")

    def test_another_sample_is_compared_only_where_both_know_the_values(self):
        self.night(RIGHT, "--update", options="--sample 4")
        case = self.night(RIGHT)
        self.assertEqual(case["outcome"], "changed")
        self.assertIn("elements of output v could not be compared", case["qualifications"][0])
        self.assertEqual(self.night(RIGHT.replace("+ e", "+ w"), status=1)["outcome"], "different")

    def test_a_swept_function(self):
        self.write("a.suite", "[f]\ncommand = sweep f f.cu --range 1,2 --sample 5000 --fmad=on\ntolerance = 1000%\n")
        for body, words, outcome in (("x * x + 3 * x", ["--update"], "new"), ("x * (x + 3)", [], "changed"),
                                     ("x * (x + 4)", [], "different")):
            self.write("f.cu", f"__device__ float f(float x) {{ return {body}; }}")
            result = self.result("regress", "a.suite", *words, status=int(outcome == "different"))
            self.assertEqual(result["cases"][0]["outcome"], outcome)
