"""--export: `run` repeats a program's launch."""
import helper
import numpy as np

SOURCE = helper.SOURCE / "tests/programs/exported.cu"
PROGRAM = ("program", SOURCE, "-D", "OFFSETS={1,2}", "--device", "cpu", "--export", "the case")
SAXPY = (helper.SOURCE / "doc/examples/saxpy.cu", "--grid", 1, "--block", 32, "--fmad=on", "--device", "cpu")


def figures(result: dict) -> dict[str, tuple]:
    keys = ("count", "undecided", "max_ulp", "mean_ulp")
    return {output["name"]: tuple(map(output.get, keys)) for output in result["runs"][0]["outputs"]}


class Export(helper.TestCase):
    def repeat(self, args: str, status: int) -> dict:
        return self.result("run", SOURCE, "--args", self.folder / "the case" / args, cwd=self.folder / "elsewhere",
                           status=status)

    def test_figures_are_the_programs(self) -> None:
        whole = self.result(*PROGRAM)
        self.assertIn("--args 'the case/args'", "".join(whole["notes"]))
        self.write("elsewhere/out.npy", np.zeros(32, np.float32))
        expected = figures(whole)
        integers = expected.pop("table->bodies:i32")
        self.assertEqual(set(expected), {"out", "total", "table->bodies"})
        self.assertTrue(all(largest > 0 for _, _, largest, _ in expected.values()))
        self.assertEqual(figures(self.repeat("args", 0)), expected)
        self.assertEqual(figures(self.repeat("part-2/args", 0))["table->bodies"], integers)

    def test_a_freed_buffer_stays_freed(self) -> None:
        done = self.fpverify(*PROGRAM, "--", "freed", status=1)
        (self.folder / "elsewhere").mkdir()
        [finding] = self.repeat("args", 1)["findings"]
        self.assertIn("'extra', which has been freed", finding["message"])
        self.assertIn(f"exported.cu:{finding['line']}", done.stderr)

    def test_bad_buffers_are_refused(self) -> None:
        self.write("short.npy", np.ones(3, np.uint8))
        scalars, zeros = ("--arg", "i32:32", "--arg", "f32:1"), "a=in:rand:f32:32:zeros"
        for buffers, saying in (([f"{zeros},at=64"], "must lie between 0x2"),
                                ([f"{zeros},at=0x200000000002"], "no multiple"),
                                ([f"{zeros},at=0x200000000000", "b=freed,at=0x200000001000"], "a and b are too close"),
                                ([f"{zeros},judged=short.npy"], "it has 32 elements, and short.npy has 3"),
                                ([f"{zeros},unset=129"], "more than its 128 bytes"),
                                ([f"{zeros},variable=v"], "needs at=ADDRESS"),
                                ([f"{zeros},at=0x200000000000,variable=v"], "no __device__ variable v of 128 bytes"),
                                ([f"{zeros},near=1"], "'near' is not at="),
                                (["a=f32:1"], "it takes in:"),
                                (["../a=freed"], "write NAME=SPEC")):
            with self.subTest(saying):
                self.refused("run", *SAXPY, *(f"--buffer={buffer}" for buffer in buffers), *scalars,
                             "--arg", "use:a", "--arg", "out:f32:32", saying=saying)
