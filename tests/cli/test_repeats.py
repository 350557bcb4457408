"""Launches that come round again, against rational arithmetic."""
from fractions import Fraction

import helper
import numpy as np

KERNELS = helper.SOURCE / "tests/emu/repeats.cu"
SIZE, STEPS = 32, 9
TYPES = {"narrow": "f32", "wide": "f64", "by_columns": "f64", "by_colours": "f32", "by_pairs": "f32", "tiled": "f32",
         "through_locals": "f64", "with_source": "f32"}
START = np.random.default_rng(1).uniform(1, 2, (SIZE, SIZE)).astype(np.float32)


def truth(has_source):
    u = np.vectorize(Fraction)(START.astype(float))
    y, x = np.indices(u.shape).astype(object)
    for _ in range(STEPS):
        u = ((u + sum(np.roll(u, by, axis) for by in (-1, 1) for axis in (0, 1))) / 5
             + has_source * (x + 2 * y) * u[0, 3] / 256)
    return u.ravel()


class Repeats(helper.TestCase):
    def launch(self, kernel, start, kind, width, *options, **how):
        self.write("u.npy", start.astype(np.float32 if kind == "f32" else np.float64))
        return self.result("run", KERNELS, "--kernel", kernel, "--grid", f"{SIZE // width},{SIZE // 8}",
                           "--block", f"{width},8", "--arg", "u=in:u.npy", "--arg", f"next=out:{kind}:{SIZE}x{SIZE}",
                           "--steps", STEPS, "--swap", "u,next", "--device", "cpu", "--fmad=on", *options, **how)

    def test_every_way_to_memory_gives_the_true_result(self):
        truths = [truth(0), truth(1)]
        for kernel, kind in TYPES.items():
            for width, level in ((32, "avx512"), (16, "avx2"), (8, "avx512"), (4, "baseline")):
                with self.subTest(kernel=kernel, width=width):
                    result = self.launch(kernel, START, kind, width, "--save", "saved", env={"FPVERIFY_SIMD": level})
                    self.assertEqual(result["findings"], [])
                    self.assertLess(result["runs"][0]["outputs"][0]["max_ulp"], 4 * STEPS)
                    for (high, low), wanted in zip(self.load("saved/exact_next.npy").T, truths[kernel == "with_source"],
                                                   strict=True):
                        self.assertLess(abs(Fraction(high) + Fraction(low) - wanted), wanted / 2**90)

    def test_a_fault_that_depends_on_values_is_found_in_a_late_step(self):
        for kernel, cause in (("late_race", "race"), ("late_stray", "out-of-bounds")):
            with self.subTest(kernel=kernel):
                result = self.launch(kernel, 0 * START, "f32", 32, status=1)
                self.assertEqual([finding["cause"] for finding in result["findings"]], [cause])
                self.assertEqual(self.launch(kernel, 0 * START, "f32", 32, "--steps", 6)["findings"], [])
