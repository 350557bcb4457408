"""Choices that cannot be decided, but whose sides agree, and roundings at ties."""
import re
from decimal import Decimal, localcontext
from fractions import Fraction

import helper
import numpy as np
from test_exact import ExactCase, rationals, uniform

SOURCE = helper.SOURCE / "tests/exact/choices.cu"


def kernels(kind):
    return re.findall(rf"^{kind}\((\w+)\)", SOURCE.read_text(), re.MULTILINE)


class Agreement(ExactCase):
    def test_sides_that_agree_prove_the_value_without_more_precision(self):
        x = uniform(32, 1, 2)
        for kernel in kernels("AGREES"):
            for reference in ("proven", "mpfr"):
                with self.subTest(kernel=kernel, reference=reference):
                    result = self.launch(kernel, x, "out:f32:32", source=SOURCE, options=["--reference", reference])
                    self.assert_close(self.exact(1), rationals(x), 60)
                    self.assertEqual(result.get("reference_escalated", 0), 0)

    def test_a_guarded_root_of_zero_is_bounded(self):
        x = uniform(32, 1, 2)
        for kernel in kernels("ROOT"):
            for reference in ("proven", "mpfr"):
                with self.subTest(kernel=kernel, reference=reference):
                    self.launch(kernel, x, "out:f32:32", source=SOURCE, options=["--reference", reference])
                    self.assert_close(self.exact(1), rationals(x), 33)

    def test_a_stored_zero_agrees_with_what_is_zero_on_paper(self):
        for kernel in kernels("CLEARS"):
            with self.subTest(kernel=kernel):
                self.launch(kernel, uniform(32, 1, 2), "out:f32:32", source=SOURCE)
                self.assertEqual(self.exact(1), [0] * 32)

    def test_sides_that_differ_leave_it_undecided(self):
        for kernel in kernels("DIFFERS"):
            with self.subTest(kernel=kernel):
                self.launch(kernel, np.full(32, 1.25, np.float32), "out:f32:32", source=SOURCE)
                self.assertEqual(self.undecided(), {"1": 32})

    def test_a_masked_logarithm_is_small_only_beside_its_argument(self):
        x = uniform(32, 1, 2)
        self.launch("cross_entropy", x, "out:f32:32", source=SOURCE)
        self.assert_close(self.exact(1), [(value - 10**9) * value for value in rationals(x)], 60)

    def test_a_store_that_may_be_made_affects_its_own_element(self):
        for kernel, undecided in (("one_maybe", 1), ("one_of_two", 2)):
            with self.subTest(kernel=kernel):
                self.launch(kernel, np.full(32, 1.25, np.float32), "out:f32:32", source=SOURCE)
                self.assertEqual(self.undecided(), {"1": undecided})

    def test_a_thread_that_would_change_nothing_does_not_hide_one_that_would(self):
        for first in (1.25, 1.75):
            with self.subTest(first=first):
                x = np.full(32, first, np.float32)
                self.launch("index_of_a_tie", x, f"inout:{self.write('zero.npy', np.zeros(1, np.int32))}", source=SOURCE)
                self.assertEqual(self.undecided(), {"1": 1})


def minmod(a, b):
    return 0 if a * b <= 0 else min(a, b, key=abs)


LIMITERS = [
    minmod,
    lambda a, b: max(minmod(2 * a, b), minmod(a, 2 * b), key=abs),
    lambda a, b: minmod((a + b) / 2, 2 * minmod(a, b)),
    lambda a, b: 2 * a * b / (a + b) if a * b > 0 else 0,
]


def muscl(u, limiter):
    """One step, kept to 400 bits."""
    def flux(left, right):
        return Fraction(max(max(left, 0) ** 2, min(right, 0) ** 2)) / 2

    n = len(u)
    slopes = [Fraction(limiter(u[i] - u[i - 1], u[(i + 1) % n] - u[i])) for i in range(n)]
    fluxes = [flux(u[i - 1] + slopes[i - 1] / 2, u[i] - slopes[i] / 2) for i in range(n)]
    return [Fraction(round((u[i] - (fluxes[(i + 1) % n] - fluxes[i]) / 5) * 2**400), 2**400) for i in range(n)]


class Limiters(ExactCase):
    def test_limited_schemes_are_proven_across_flat_regions(self):
        start = np.array([1] * 20 + [-0.5] * 24 + [0.3] * 20, np.float32)
        for number, limiter in enumerate(LIMITERS):
            with self.subTest(limiter=number):
                result = self.launch("muscl", start, "out:f32:64", f"i32:{number}", source=SOURCE, grid=2,
                                     options=["--steps", 25, "--swap", "0,1", "--reference", "proven"])
                u = rationals(start)
                for _ in range(25):
                    u = muscl(u, limiter)
                self.assert_close(self.exact(1), u, 33)
                self.assertEqual(result.get("reference_escalated", 0), 0)


def dam_break(cells):
    def flux(left, right):
        sides = [(h, q, q / h if h > Decimal(2) ** -20 else 0) for h, q in (left, right)]
        speed = max(abs(u) + (8 * h).sqrt() for h, _, u in sides)
        return ((sum(h * u for h, _, u in sides) - speed * (right[0] - left[0])) / 2,
                (sum(q * u + 4 * h * h for h, q, u in sides) - speed * (right[1] - left[1])) / 2)

    fluxes = [flux(*pair) for pair in zip(cells[:1] + cells, cells + cells[-1:])]
    return [[cell[k] - (fluxes[i + 1][k] - fluxes[i][k]) / 32 for k in (0, 1)] for i, cell in enumerate(cells)]


class DryBed(ExactCase):
    def test_a_dam_breaks_onto_depths_too_small_for_a_ball(self):
        start = np.zeros((64, 2), np.float32)
        start[:20, 0] = 1
        cells = [[Decimal(float(value)) for value in cell] for cell in start]
        with localcontext() as context:
            context.prec = 100
            for _ in range(100):
                cells = dam_break(cells)
        wanted = [Fraction(value) for cell in cells for value in cell]
        for guard in range(2):
            with self.subTest(guard=guard):
                self.launch("dam_break", start, "out:f32:64x2", f"i32:{guard}", source=SOURCE, grid=2,
                            options=["--steps", 100, "--swap", "0,1"])
                self.assertEqual(self.undecided(), {"1": 0})
                for value, truth in zip(self.exact(1), wanted):
                    self.assertLessEqual(abs(value - truth), abs(truth) / 2**33 + Fraction(1, 2**159))


class Ties(ExactCase):
    def measured(self, kernel, x, out):
        result = self.launch(kernel, x, out, source=SOURCE, options=["--max-ulp", 0.5])
        self.assertEqual(result.get("reference_escalated", 0), 0)
        return result["passed"], self.undecided()["1"]

    def test_either_neighbour_is_right(self):
        x = np.arange(128, dtype=np.float32) * 3 - 60.5
        for kernel, out in (("to_nearest", "i32"), ("by_cast", "i32"), ("clamped", "i8"), ("packed", "u32"),
                            ("clamped_by_branches", "i32"), ("scaled_back", "f32"), ("staged", "f32"), ("summed", "f32")):
            with self.subTest(kernel=kernel):
                self.assertEqual(self.measured(kernel, x, f"out:{out}:32"), (True, 0))

    def test_the_saved_value_is_that_of_the_tie_itself(self):
        x = np.arange(32, dtype=np.float32) - 15.5
        self.measured("to_nearest", x, "out:i32:32")
        np.testing.assert_array_equal(self.load("saved/exact_1.npy"), np.rint(x))

    def test_a_remainder_may_lie_at_either_end(self):
        x = np.arange(32, dtype=np.float32) * 3 - 60.5
        result = self.launch("wrapped", x, "out:f32:32", source=SOURCE, options=["--max-ulp", 8])
        self.assertEqual((result["passed"], self.undecided()), (True, {"1": 0}))
        self.assert_close(self.exact(1), [8] * 32, 60)
        self.assertEqual(self.measured("wrapped_late", np.full(32, 20.5, np.float32), "out:f32:32"), (False, 0))

    def test_a_warning_says_when_there_are_too_many(self):
        for count, undecided in ((4, 0), (5, 32)):
            with self.subTest(count=count):
                result = self.launch("many_ties", np.array([count] + [2.5] * 31, np.float32), "out:f32:32", source=SOURCE)
                self.assertEqual(self.undecided(), {"1": undecided})
                self.assertEqual("more than four open choices" in str(result), count > 4)

    def test_any_other_value_is_wrong(self):
        self.assertEqual(self.measured("absorbed", np.full(32, 20.5, np.float32), "out:f32:32"), (False, 0))
