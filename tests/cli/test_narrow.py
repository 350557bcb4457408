"""e4m3 and e5m2 as the types of arguments and outputs, and what conversions to narrow floats mean."""
import math
from fractions import Fraction

import helper
import numpy as np
from test_conversions import FORMATS
from test_exact import ExactCase, rationals, uniform

SOURCE = helper.SOURCE / "tests/exact/narrow.cu"
LINES = helper.labels(SOURCE)
E4M3, E5M2 = FORMATS["e4m3"], FORMATS["e5m2"]
X = uniform(32, -900, 900)
THIRDS = [x / 3 for x in rationals(X)]
IN_SOFTWARE = "--arch", "sm_80"


def npy(descr: str, codes: np.ndarray) -> bytes:
    header = f"{{'descr': '{descr}', 'fortran_order': False, 'shape': ({len(codes)},), }}".ljust(117) + "\n"
    return b"\x93NUMPY\1\0\x76\0" + header.encode() + codes.astype(np.uint8).tobytes()


class NarrowCase(ExactCase):
    def run_kernel(self, kernel: str, *arguments: str | np.ndarray, options: tuple[str, ...] = ()) -> list[dict]:
        return self.launch(kernel, *arguments, source=SOURCE, options=options)["runs"][0]["outputs"]

    def explain(self, kernel: str, x: np.ndarray, *specs: str) -> list[tuple[str, int, str]]:
        words = [word for spec in (f"in:{self.write('x.npy', x)}", *specs) for word in ("--arg", spec)]
        result = self.result("explain", SOURCE, "--kernel", kernel, "--grid", 1, "--block", 32, *words, "--fmad=off",
                             "--device", "cpu", status=(0, 1))
        return [(finding["cause"], finding["line"], finding["message"]) for finding in result["findings"]]


class Meaning(NarrowCase):
    def test_a_quantiser_is_measured_against_the_value_before_rounding(self) -> None:
        for options in (), IN_SOFTWARE:
            outputs = self.run_kernel("quantise", X, "f32:3", "out:e4m3:32", "out:e5m2:32", options=options)
            for position, (output, kind) in enumerate(zip(outputs, (E4M3, E5M2)), 2):
                self.assert_close(self.exact(position), THIRDS, 90)
                saved = self.load(f"saved/fmad-off_{position}.npy")
                np.testing.assert_array_equal(saved, kind.decode(kind.encode(X / np.float32(3))))
                worst = max(abs(y - x) / Fraction(2)**(math.frexp(x)[1] - 1 - kind.fraction_bits)
                            for x, y in zip(THIRDS, rationals(saved)))
                self.assertAlmostEqual(output["max_ulp"], worst)

    def test_saturation_is_an_error(self) -> None:
        for options in (), IN_SOFTWARE:
            outputs = self.run_kernel("quantise", np.full(32, -1024, np.float32), "f32:1", "out:e4m3:32", "out:e5m2:32",
                                      options=options)
            self.assertEqual([output["max_ulp"] for output in outputs], [(1024 - 448) / 32, 0])

    def test_real_values_follow_their_bytes(self) -> None:
        x = uniform(128, -400, 400)
        self.run_kernel("travel", x, "f32:3", "out:e4m3:128", "out:f32:128")
        for position in 2, 3:
            self.assert_close(self.exact(position), [value / 3 for value in rationals(x)], 90)

    def test_bits_that_are_given_are_exact_inputs(self) -> None:
        codes = np.arange(1, 256, 4, dtype=np.uint8)
        wanted = [value / 3 for value in rationals(E4M3.decode(codes))]
        self.write("bytes.npy", codes)
        for spec, options in (codes.view(np.uint16), ()), ("in:bytes.npy:e4m3", IN_SOFTWARE):
            self.run_kernel("dequantise", spec, "e5m2:3", "out:f32:64", options=options)
            self.assert_close(self.exact(2), wanted, 90)

    def test_a_converter_of_ones_own_is_a_conversion(self) -> None:
        self.run_kernel("in_software", X / 4, "out:e4m3:32")
        self.assertEqual(self.exact(1), rationals(X / 4))

    def test_an_e5m2_above_a_zero_byte_is_a_half(self) -> None:
        self.run_kernel("shifted_to_half", X, "out:f16:32")
        self.assertEqual(self.exact(1), rationals(X))

    def test_codes_are_checked_where_the_rounding_is_meant(self) -> None:
        arguments = "quantise", 4 * X, "f32:3", "out:u8:32", "out:e5m2:32"
        self.assertEqual(self.run_kernel(*arguments)[0]["undecided"], 32)
        self.assertIn("Buffer 2 holds integers", "".join(self.latest["warnings"]))
        self.run_kernel(*arguments, options=("--rounds", f"narrow.cu:{LINES['to e4m3']}"))
        np.testing.assert_array_equal(self.load("saved/exact_2.npy"), E4M3.encode(4 * X.astype(float) / 3))

    def test_a_buffer_that_is_given_another_format_is_told_of(self) -> None:
        for spec, given in ("out:e5m2:32", "e5m2"), ("out:f16:16", "f16"):
            self.launch("unsaturated", X.astype(float) / 4, spec, source=SOURCE)
            self.assertIn(f"given as {given}, but the kernel stores rounded e4m3", "".join(self.latest["warnings"]))

    def test_a_scale_is_an_integer_and_other_conversions_change_nothing(self) -> None:
        x = uniform(64, -20, 20)
        pairs = x.astype(float).reshape(32, 2) / 3
        exponents = np.ceil(np.log2(abs(pairs).max(axis=1) / 6))
        low, high = FORMATS["e2m1"].encode(pairs.T / 2**exponents)
        for options in ("--arch", "sm_100a"), IN_SOFTWARE:
            self.run_kernel("microscaled", x, "f32:3", "out:u8:32", "out:u8:32", "out:f32:32",
                            options=(*options, "--rounds", f"narrow.cu:{LINES['codes']}"))
            np.testing.assert_array_equal(self.load("saved/exact_2.npy"), exponents + 127)
            np.testing.assert_array_equal(self.load("saved/exact_3.npy"), high << 4 | low)
            self.assert_close(self.exact(4), [(a + b) / 3 for a, b in zip(rationals(x[::2]), rationals(x[1::2]))], 80)


class Causes(NarrowCase):
    def test_saturation_past_two_ulp_is_an_overflow(self) -> None:
        specs = "f32:1", "out:e4m3:32", "out:e5m2:32"
        self.assertEqual(self.explain("quantise", np.full(32, 510, np.float32), *specs), [])
        (cause, line, message), = self.explain("quantise", np.full(32, 514, np.float32), *specs)
        self.assertEqual((cause, line), ("overflow", LINES["to e4m3"]))
        self.assertIn("too large for e4m3, and the conversion saturates", message)

    def test_a_nan_for_want_of_an_infinity_is_an_overflow(self) -> None:
        (cause, line, message), = self.explain("unsaturated", X.astype(float), "out:e4m3:32")
        self.assertEqual((cause, line), ("overflow", LINES["unsaturated"]))
        self.assertIn("becomes a NaN", message)

    def test_a_round_trip_loses_bits_or_range(self) -> None:
        for scale, wanted in (2**-3, "truncation"), (2**-20, "underflow"), (2**10, "overflow"):
            (cause, line, message), *_ = self.explain("round_trip", X * np.float32(scale), "out:f32:32")
            self.assertEqual((cause, line), (wanted, LINES["round trip"]))
            self.assertIn("e4m3", message)


class Arrays(NarrowCase):
    def test_files_come_as_each_library_saves_them(self) -> None:
        codes = np.arange(0x7c, dtype=np.uint8)
        for name, kind, descr in ("e4m3", E4M3, "<V1"), ("e5m2", E5M2, "<f1"):
            values = kind.decode(codes)
            self.write("exact.npy", values * (1 + 2**-30))
            files = {"dtypes.npy": npy(descr, codes), "bits.npy": codes, "signed.npy": codes.view(np.int8),
                     "widened.npy": values.astype(np.float32), "raw.bin": codes.tobytes(),
                     "text.txt": "\n".join(f"{value:.17e}" for value in values)}
            for file, contents in files.items():
                with self.subTest(name=name, file=file):
                    self.write(file, contents)
                    output, = self.result("compare", f"{file}:{name}", "exact.npy")["runs"][0]["outputs"]
                    self.assertEqual((output["type"], output["correctly_rounded"]), (name, len(codes)))
            self.assertIn(f"FILE:{name}", "".join(self.result("compare", "widened.npy", "exact.npy")["warnings"]))
        self.refused("compare", self.write("untyped.npy", npy("<V1", codes)), "exact.npy", saying="add :e4m3")

    def test_a_sweep_finds_the_type_and_takes_every_code(self) -> None:
        output, = self.result("sweep", "squared", SOURCE, "--fmad=off", "--device", "cpu")["runs"][0]["outputs"]
        self.assertEqual((output["type"], output["count"], output["max_ulp"]), ("e4m3", 256, (448**2 - 448) / 32))

    def test_what_e4m3_cannot_hold_is_refused(self) -> None:
        self.write("large.npy", np.float32([1, 464, 465]))
        for spec, words in ("in:large.npy:e4m3", "element 2 is 465"), ("in:rand:e4m3:500:iota", "element 465 is 465"):
            self.refused("run", SOURCE, "--kernel", "dequantise", "--grid", 1, "--block", 1, "--arg", spec,
                         saying=f"{words}, and e4m3 ends at 448")

    def test_a_buffer_must_have_the_format_pointed_to(self) -> None:
        self.refused("run", SOURCE, "--kernel", "dequantise", "--grid", 1, "--block", 1, "--arg", "in:rand:e5m2:2",
                     "--arg", "e5m2:1", "--arg", "out:f32:2", "--fmad=off", saying="__nv_fp8x2_e4m3")
