"""Roundings done on a float's bits are conversions, and other uses of the bits are not."""
import math
import re
from fractions import Fraction

import helper
import numpy as np
from test_exact import ExactCase, rationals, uniform

SOURCE = helper.SOURCE / "tests/exact/roundings.cu"
LINES = helper.labels(SOURCE)
X = uniform(32, 0.25, 8) * np.resize(np.float32([1, -1]), 32)
BITS = X.view(np.uint32)


def floats(bits):
    return rationals(bits.astype(np.uint32).view(np.float32))


class RoundingCase(ExactCase):
    def exact_of(self, kernel, divisor=1, dropped=13, options=()):
        self.launch(kernel, X, f"f32:{divisor}", f"i32:{dropped}", "out:f64:32", source=SOURCE, options=options)
        return self.exact(3)


class Conversions(RoundingCase):
    def test_the_exact_value_is_that_before_the_rounding(self):
        kernels = re.findall(r"^CONVERSION\((\w+)\)", SOURCE.read_text(), re.MULTILINE)
        self.assertGreater(len(kernels), 10)
        for kernel in kernels:
            for divisor in (1, 3):
                with self.subTest(kernel=kernel, divisor=divisor):
                    self.assert_close(self.exact_of(kernel, divisor), [x / divisor for x in rationals(X)], 90)
                    self.assertGreater(self.latest["runs"][0]["outputs"][0]["max_ulp"], 2**30)

    def test_the_header_converts_in_software_for_older_gpus(self):
        self.assert_close(
            self.exact_of("header_conversion", 3, options=["--arch", "sm_75"]), [x / 3 for x in rationals(X)], 90
        )

    def test_the_stochastic_instruction_adds_its_own_half_of_the_random_bits(self):
        noise = np.arange(32, dtype=np.uint32) * np.uint32(2654435761)
        for dropped, own in (13, noise >> 16 & 0x1fff), (16, noise & 0xffff):
            self.assertEqual(self.exact_of("stochastic_instruction", 1, dropped, ["--arch", "sm_100a"]), rationals(X))
            self.assertEqual(rationals(self.load("saved/fmad-off_3.npy")), floats((BITS + own) >> dropped << dropped))

    def test_a_mask_may_have_any_width(self):
        for dropped in (1, 7, 8, 22):
            for kernel in ("mask_of_any_width", "shift_there_and_back"):
                with self.subTest(kernel=kernel, dropped=dropped):
                    self.assertEqual(self.exact_of(kernel, dropped=dropped), rationals(X))

    def test_a_rounding_that_is_meant_is_kept(self):
        for divisor in (1, 3):
            found = self.exact_of("shift", divisor, options=["--rounds", f"roundings.cu:{LINES['shift']}"])
            self.assertEqual(found, floats((X / np.float32(divisor)).view(np.uint32) & 0xffff0000))

    def test_the_type_of_the_buffer_says_whether_halves_are_numbers(self):
        result = self.launch("store_halves", X, "out:bf16:32", source=SOURCE)
        self.assertEqual(self.exact(1), rationals(X))
        self.assertTrue(0.5 < result["runs"][0]["outputs"][0]["max_ulp"] < 1)
        self.launch("store_halves", X, "out:u16:32", source=SOURCE)
        np.testing.assert_array_equal(self.load("saved/exact_1.npy"), BITS >> 16)

    def test_clearing_the_low_bytes_in_place_is_a_rounding_and_clearing_all_is_not(self):
        self.write("x.npy", X)
        meant = "--rounds", f"roundings.cu:{LINES['cleared']}"
        for count, options, exact in ((2, (), rationals(X)), (2, meant, floats(BITS & 0xffff0000)), (4, (), [0] * 32)):
            self.launch("clear_bytes", "inout:x.npy", f"i32:{count}", source=SOURCE, options=options)
            self.assertEqual(self.exact(0), exact)

    def test_so_is_clearing_the_low_word_of_a_staged_double(self):
        doubles = X.astype(np.float64) / 3
        for kernel in "clear_shared_words", "clear_local_words":
            with self.subTest(kernel):
                self.launch(kernel, doubles, "out:f64:32", source=SOURCE)
                self.assertEqual(self.exact(1), rationals(doubles))

    def test_a_float_stays_one_in_a_buffer_of_integers(self):
        chop = "--then", "--kernel", "chop_words", "--grid", 1, "--block", 32, "--arg", "use:words", "--arg", "y=out:f32:32"
        self.launch("send_words", X, "words=out:u32:32", source=SOURCE, options=chop)
        self.assertEqual(self.exact("y"), rationals(X))
        np.testing.assert_array_equal(self.load("saved/exact_words.npy"), BITS)
        self.launch("chop_through_variable", X, "out:f32:32", source=SOURCE)
        self.assertEqual(self.exact(1), rationals(X))

    def test_a_tensor_core_completes_a_rounding_to_tf32(self):
        self.launch("nudged_factors", X, "out:f32:32", source=SOURCE)
        self.assertEqual(self.exact(1), [4 * rationals(X)[0]**2] * 32)

    def test_explain_names_the_line_and_advises_nearest_only_for_a_chop(self):
        for nudge in (0, 0x8000):
            result = self.result("explain", SOURCE, "--kernel", f"narrow_sum<{nudge}>", "--grid", 1, "--block", 32,
                                 "--arg", "in:rand:f32:40x32:positive", "--arg", "i32:40", "--arg", "out:f32:32",
                                 "--fmad=off", "--device", "cpu", status=1)
            finding = result["findings"][0]
            self.assertEqual(finding["line"], LINES["narrowed"])
            self.assertEqual("nearest" in finding["remedy"], not nudge)


class OtherUses(RoundingCase):
    def test_an_exponent_is_no_rounding(self):
        for divisor in (1, 3):
            self.assertEqual(self.exact_of("power_of_two", divisor),
                             [Fraction(2)**math.floor(math.log2(abs(x) / divisor)) for x in X])
        self.assertEqual(self.exact_of("mask_of_any_width", dropped=23), floats(BITS & 0xff800000))

    def test_the_bits_of_a_machine_number_are_what_they_are(self):
        self.assertEqual(self.exact_of("digit"), list((BITS >> 16).astype(np.int16) + (BITS >> 12 & 15)))
        self.assertEqual(self.exact_of("same_prefix"), list(BITS >> 22 == BITS[0] >> 22))
        self.assertEqual(self.exact_of("next_float"), floats(BITS + 1))
        self.assertEqual(self.exact_of("doubled_and_converted"), rationals(2 * X))
        rests = [x - head for x, head in zip(rationals(X), floats(BITS & 0xfffc0000))]
        self.assertEqual(self.exact_of("table"), [row + rest for row, rest in zip(rationals(X[BITS >> 18 & 31]), rests)])

    def test_those_of_any_other_value_are_undecided(self):
        is_inexact = [(x / 3).denominator % 3 == 0 for x in rationals(X)]
        for kernel in ("digit", "next_float", "table", "doubled_and_converted"):
            with self.subTest(kernel=kernel):
                self.assertEqual([value is None for value in self.exact_of(kernel, 3)], is_inexact)

    def test_an_exclusive_or_that_stays_is_undecided(self):
        for found, x in zip(self.exact_of("xor_of_three", 3), rationals(X)):
            self.assertTrue(found is None or (x / 3).denominator % 3)

    def test_a_pair_of_halves_is_no_float(self):
        halves = uniform(256)
        self.launch("pairs", f"in:{self.write('halves.npy', halves)}:bf16", "out:f64:32", source=SOURCE)
        self.assertEqual(self.exact(1), rationals(self.load("saved/input_0.npy")[3::8]))
        words = (halves.view(np.uint32) & 0xffff3fff).view(np.float32)
        self.launch("both_of_a_pair", words, "out:f64:32", source=SOURCE)
        self.assertEqual(self.exact(1), floats(words.view(np.uint32)[:32] & 0xffff0000))
