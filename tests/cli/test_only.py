"""--only: a work array is not judged, but its memory faults are."""
import json

import helper

SOLVE = """
__device__ float last_residual;

__global__ void solve(const float *b, float *residual, float *answer, int spread)
{
    const float x = b[threadIdx.x] / 7;
    answer[threadIdx.x] = x;
    residual[threadIdx.x * spread] = b[threadIdx.x] - 7 * x;
    if (threadIdx.x == 0)
        last_residual = sqrtf(-b[0] * b[0] - 1);
}
"""


class Only(helper.TestCase):
    def launch(self, spread=1):
        self.write("solve.cu", SOLVE)
        return ["solve.cu", "--fmad=on", "--device=cpu", "--grid=1", "--block=32", "--arg=b=in:rand:f32:32",
                "--arg=residual=out:f32:32", "--arg=answer=out:f32:32", f"--arg=i32:{spread}"]

    def test_the_named_outputs_alone_are_judged_and_the_last_line_says_so(self):
        self.fpverify("run", *self.launch(), "--max-ulp=1", status=1)
        done = self.fpverify("run", *self.launch(), "--max-ulp=1", "--only", "answer", "--json", "r.json")
        self.assertRegex(done.stdout.splitlines()[-1],
                         r"^PASS: .*only output answer was judged, not residual, last_residual")
        result = json.loads((self.folder / "r.json").read_text())
        self.assertEqual([output["name"] for output in result["runs"][0]["outputs"]], ["answer"])
        self.assertEqual(result["unjudged_outputs"], ["residual", "last_residual"])
        self.assertEqual(self.fpverify("report", "r.json").stdout, done.stdout)

    def test_names_add_up_and_may_be_variables(self):
        for words, name in ((["--only", "answer, residual"], "residual"),
                            (["--only=answer", "--only=last_residual"], "last_residual")):
            result = self.result("run", *self.launch(), "--max-ulp=1", *words, status=1)
            self.assertEqual({output["name"] for output in result["runs"][0]["outputs"]}, {"answer", name})

    def test_explain_looks_for_no_cause_in_the_others(self):
        self.assertTrue(self.result("explain", *self.launch(), status=1)["findings"])
        result = self.result("explain", *self.launch(), "--only=answer")
        self.assertEqual((result["verdict"], result["findings"]), ("PASS", []))

    def test_memory_faults_count_everywhere(self):
        for command in ("run", "explain"):
            for spread, cause in ((2, "out-of-bounds"), (0, "race")):
                result = self.result(command, *self.launch(spread), "--only=answer", status=1)
                self.assertEqual(result["findings"][0]["cause"], cause)

    def test_a_work_array_may_be_partly_unwritten(self):
        launch = [word.replace("residual=out:f32:32", "residual=out:f32:64") for word in self.launch(2)]
        self.assertEqual(self.result("run", *launch, "--only=answer")["findings"], [])
        self.assertEqual(self.result("run", *launch, "--only=residual", status=1)["findings"][0]["cause"], "unwritten")

    def test_a_name_that_is_no_output_is_refused(self):
        for name in ("anser", "b"):
            self.refused("run", *self.launch(), "--only", name,
                         saying=f"'{name}' is not an output; the outputs are residual, answer, last_residual")
        self.refused("run", *self.launch(), "--only=answer,", saying="empty name")

    def test_a_suite_takes_it_and_shows_the_caveat(self):
        self.write("a.suite", f"[solve]\ncommand = run {' '.join(self.launch())}\nonly = answer\n")
        self.fpverify("regress", "a.suite", "--update")
        last = self.fpverify("regress", "a.suite", "--junit", "j.xml").stdout.splitlines()[-1]
        self.assertRegex(last, r"^PASS: .*only output answer was judged")
        self.assertIn("caveat: only output answer", (self.folder / "j.xml").read_text())
