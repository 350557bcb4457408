"""explain on kernels with random numbers: a generator's own arithmetic is no finding, and hides none."""
import json

import helper

SOURCE = helper.SOURCE / "tests/cli/draws.cu"
LAUNCH = ("explain", SOURCE, "--grid", 1, "--block", 1024, "--fmad=on", "--device", "cpu", "--json", "r.json")


class Draws(helper.TestCase):
    def explain(self, kernel: str, *arguments: str, status: int = 0) -> dict:
        done = self.fpverify(*LAUNCH, "--kernel", kernel, *(f"--arg={each}" for each in arguments), status=(status, 3))
        if done.returncode == 3 and "curand_kernel.h: No such file" in done.stderr:
            self.skipTest("this toolkit has no cuRAND")
        self.assertEqual(done.returncode, status, done.stderr)
        return json.loads((self.folder / "r.json").read_text())

    def test_curand_is_measured_and_not_blamed(self) -> None:
        result = self.explain("normal", "out:f32:1024", "out:f64:1024", "f32:0")
        self.assertTrue(all(output["max_ulp"] > 100 for output in result["runs"][0]["outputs"]))
        self.assertEqual((result["verdict"], result["warnings"]), ("PASS", []))
        self.assertEqual(["cuRAND's own arithmetic" in note for note in result["notes"]], [True])

    def test_what_a_kernel_does_to_its_draws_is_found_at_the_operation_that_cancels(self) -> None:
        [finding] = self.explain("normal", "out:f32:1024", "out:f64:1024", "f32:1000", status=1)["findings"]
        self.assertEqual((finding["cause"], finding["line"], finding["instance"]["text"]),
                         ("cancellation", helper.labels(SOURCE)["shifted"], "sub.f32"))

    def test_bits_that_are_mixed_are_no_truncation(self) -> None:
        result = self.explain("centred", "in:rand:f32:1024:uniform(1,2)", "out:f32:1024")
        self.assertGreater(result["runs"][0]["outputs"][0]["max_ulp"], 100)
        self.assertEqual(result["verdict"], "PASS")
