"""cuBLAS in a whole program, which compares each routine with loops of its own."""
import json

import helper

PROGRAM = helper.SOURCE / "tests/programs/blas.cpp"


class Blas(helper.TestCase):
    def program(self, *arguments: str, device: str = "cpu", options: tuple[str, ...] = (),
                status: int = 0) -> tuple[str, dict]:
        done = self.fpverify("program", PROGRAM, "--device", device, "--json", "result.json", *options, "--", *arguments,
                             status=(status, 3))
        if done.returncode == 3 and "cublas_v2.h: No such file" in done.stderr:
            self.skipTest("this toolkit has no cuBLAS")
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stdout, json.loads((self.folder / "result.json").read_text())

    def check_routines(self, device: str) -> dict:
        text, result = self.program(device=device)
        self.assertIn("On entry to SGEMM  parameter number 8 had an illegal value", text)
        self.assertRegex(text, r"\n\d{3} checks, 0 wrong\n$")
        self.assertEqual(result["findings"] + result["notes"], [])
        outputs = result["runs"][0]["outputs"]
        self.assertEqual(len({output["kernel"] for output in outputs}), 82)
        self.assertLessEqual({("cublasSgemm", "C", "f32"), ("cublasDdot", "result", "f64"),
                              ("cublasGemmBatchedEx_bf16_bf16_f32", "Carray[]", "bf16")},
                             {(output["kernel"], output["name"], output["type"]) for output in outputs})
        for output in outputs:
            self.assertTrue(output["library"] and output["measured"] and not output["undecided"], output["kernel"])
            self.assertLess(output["max_scaled_ulp"], 32, output["kernel"])
        return result

    def test_each_routine_meets_its_formula(self) -> None:
        self.assertFalse(self.check_routines("cpu")["runs"][0]["bit_exact"])

    def test_so_does_the_real_library(self) -> None:
        self.require_gpu()
        self.check_routines("gpu")

    def test_carried_error_that_is_the_librarys_alone_is_not_judged(self) -> None:
        result = self.program("unset", options=("--carry",), status=1)[1]
        self.assertEqual([output["library"] for output in result["runs"][0]["outputs"] if output.get("carried")], [True])
        self.assertIn("no carried error was judged", result["qualifications"])

    def test_a_fault_in_a_routine_is_at_its_call(self) -> None:
        for misuse, cause in ("overrun", "out-of-bounds"), ("unset", "uninitialised"):
            [finding] = self.program(misuse, status=1)[1]["findings"]
            self.assertEqual((finding["cause"], finding["kernel"], finding["line"]),
                             (cause, "cublasSaxpy", helper.labels(PROGRAM)["misuse"]))
