"""nextafter, remquo, norm, rnorm and some Bessel functions: their true values, and a GPU's bits."""
import hashlib
import math
from fractions import Fraction

import helper
import numpy as np
from test_exact import ExactCase, rationals

SOURCE = helper.SOURCE / "tests/exact/functions.cu"
RESULTS, THREADS = 7, 256
SPECIALS = 0.0, -0.0, math.inf, -math.inf, math.nan, 1, -2.5, 1e-44
# Of the floats and the quotients for operands(), from an H200.
GPU_CHECKSUMS = {"f32": "34176ce888305802", "f64": "7bab1206ff2b8e04"}


def operands(kind: str) -> np.ndarray:
    """Every pair of the special values, and then numbers of many sizes."""
    index = np.arange(3 * THREADS).reshape(THREADS, 3)
    x = np.ldexp(index * 7919 % 2003 / 1001 - 1, index % 11 - 3)
    x[:len(SPECIALS)**2, :2] = [(a, b) for a in SPECIALS for b in SPECIALS]
    return x.astype(f"float{kind[1:]}")


def bessel_i(order: int, x: Fraction) -> Fraction:
    return sum((x / 2)**(2 * k + order) / (math.factorial(k) * math.factorial(k + order)) for k in range(120))


class Functions(ExactCase):
    def call(self, kind: str, x: np.ndarray, divisor: int, device: str = "cpu") -> str:
        """Returns a checksum of the results."""
        self.latest = self.result("run", SOURCE, "--kernel", f"in_{kind}", "--grid", 1, "--block", len(x),
                                  "--arg", f"in:{self.write('x.npy', x)}", "--arg", f"{kind}:{divisor}",
                                  "--arg", f"out:{kind}:{RESULTS * len(x)}", "--arg", f"out:i32:{len(x)}",
                                  "--build", "debug", "--device", device, "--save", "saved", status=(0, 1))
        floats, quotients = (self.load(f"saved/debug_{position}.npy") for position in (2, 3))
        return hashlib.sha256(floats.tobytes() + quotients.tobytes()).hexdigest()[:16]

    def test_inexact_arguments_have_their_true_values(self) -> None:
        for kind in GPU_CHECKSUMS:
            x = operands(kind)[-16:]
            self.call(kind, x, 7)
            self.assertEqual(self.undecided(), {"2": 0, "3": 0})
            exact, quotients = self.exact(2), self.load("saved/exact_3.npy")
            for thread, row in enumerate(x):
                (first, b, c), found = rationals(row), exact[RESULTS * thread:]
                a = first / 7
                number = row.dtype.type
                back = Fraction(float(np.nextafter(number(found[0]), number(math.copysign(math.inf, a - b)))))
                self.assertTrue(back <= a < found[0] if a < b else found[0] < a <= back)
                whole = round(a / b)
                self.assertEqual(quotients[thread], math.fmod(whole, 8))
                self.assert_close([found[1], found[2]**2, found[3]**-2, *found[4:6]],
                                  [a - whole * b, sum(v * v for v in (a, b, c)[:1 + thread % 3]),
                                   first**2 + b**2 + c**2, bessel_i(0, a), bessel_i(1, a)], 70)

    def test_special_values_agree_with_the_library_and_its_bits_with_an_h200(self) -> None:
        for kind, checksum in GPU_CHECKSUMS.items():
            found = self.call(kind, operands(kind), 1)
            computed, exact = self.load("saved/debug_2.npy"), self.load("saved/exact_2.npy")[0]
            with np.errstate(over="ignore"):
                np.testing.assert_allclose(computed, exact.astype(computed.dtype), rtol=1e-4, atol=1e-44)
            np.testing.assert_array_equal(self.load("saved/debug_3.npy"), self.load("saved/exact_3.npy"))
            self.assertEqual(self.undecided(), {"2": 0, "3": 0})
            self.assertEqual(found, checksum)

    def test_a_gpu_gives_the_same_bits(self) -> None:
        self.require_gpu()
        self.assertEqual({kind: self.call(kind, operands(kind), 1, "gpu") for kind in GPU_CHECKSUMS}, GPU_CHECKSUMS)
