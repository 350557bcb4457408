"""Texture and surface objects: their exact values, their faults and their causes."""
from fractions import Fraction
from itertools import product
from math import floor, prod

import helper
import numpy as np

KERNELS = helper.SOURCE / "tests/texture/kernels.cu"
LINES = helper.labels(KERNELS)
IMAGE = "in:rand:f32:5x8:positive"
TABLE = "in:rand:f32:16:uniform(1,2)"
PLACES = "in:rand:f32:64:uniform(0,16)"
# Launches that have no fault: the kernel, its block, its arguments, and any other words.
SOUND = [("blur", "8,5", [f"u=tex({IMAGE},linear)", "v=surf(out:f32:5x8)"], ["--steps", "5", "--swap", "u,v"]),
         ("shift", "8,5", [f"u=surf({IMAGE})", "v=surf(out:f32:5x8)", "i32:-2", "i32:1"], ["--steps", "2", "--swap", "u,v"]),
         ("paint", "6,3,2", ["v=surf(out:u8:2x3x4x4,channels=4)"], []),
         ("sample_layer", "8,5", ["{i32:1,tex(in:rand:u8:3x5x8,layered,as-float,linear,border)}", "v=out:f32:40"], []),
         ("sample_centres", "7,5", [f"tex({IMAGE},pitched,width=7,linear,normalised)", "v=out:f32:35"], []),
         ("make_thirds", "32", ["t=out:f64:32"], ["--then", "--kernel", "fetch_doubles", "--grid", "1", "--block", "32",
                                                  "--arg", "tex(use:t,fetch)", "--arg", "v=out:f64:32"])]


def address(index: int, size: int, mode: str) -> int | None:
    turn = index % (2 * size)
    return {"wrap": index % size, "mirror": min(turn, 2 * size - 1 - turn), "clamp": min(max(index, 0), size - 1),
            "border": index if 0 <= index < size else None}[mode]


def interpolate(texels: np.ndarray, point: list[Fraction], modes: list[str]) -> Fraction:
    """At a point in texels, x first."""
    total = Fraction(0)
    for sides in product((0, 1), repeat=len(point)):
        corner = [floor(x - Fraction(1, 2)) + side for x, side in zip(point, sides, strict=True)]
        indices = [address(*each) for each in zip(corner, texels.shape[::-1], modes, strict=True)]
        if None not in indices:
            weight = prod(1 - abs(x - Fraction(1, 2) - at) for x, at in zip(point, corner, strict=True))
            total += weight * Fraction(float(texels[tuple(indices[::-1])]))
    return total


class Textures(helper.TestCase):
    def words(self, kernel: str, block: str | int, specs: list[str], device: str = "cpu") -> list[helper.Word]:
        return [KERNELS, "--fmad=on", "--device", device, "--kernel", kernel, "--grid", 1, "--block", block,
                *(word for spec in specs for word in ("--arg", spec))]

    def exact(self, kernel: str, block: str | int, specs: list[str], *more: str) -> np.ndarray:
        """The exact values of the output v, which must all be proven."""
        result = self.result("run", *self.words(kernel, block, specs), *more, "--save", "saved")
        self.assertEqual(result["findings"], [])
        self.assertTrue(result["runs"][0]["bit_exact"])
        (output,) = (each for each in result["runs"][0]["outputs"] if each["name"] == "v")
        self.assertEqual((output["undecided"], output["estimated"]), (0, 0))
        return self.load("saved/exact_v.npy")[0]

    def findings(self, command: str, kernel: str, block: str | int, specs: list[str]) -> list[tuple[str, int]]:
        result = self.result(command, *self.words(kernel, block, specs), status=(0, 1))
        return [(finding["cause"], finding.get("line")) for finding in result["findings"]]

    def test_the_exact_value_is_the_true_interpolation(self) -> None:
        random = np.random.default_rng(1)
        at = self.write("at.npy", random.uniform(-3, 3, (64, 3)).astype(np.float32))
        for kind, words, modes in [(np.float32, ",normalised", ["wrap", "mirror", "border"]),
                                   (np.float16, "", ["clamp"] * 3),
                                   (np.int8, ",as-float,normalised", ["mirror", "border", "wrap"])]:
            texels = random.integers(-128, 128, (3, 5, 7, 2)).astype(kind)
            self.write("t.npy", texels)
            spec = f"tex(in:t.npy,channels=2,linear,{','.join(modes)}{words})"
            exact = self.exact("sample_volume", 64, [spec, f"in:{at}", "v=out:f32:64x2"])
            unit, values = (127, np.maximum(texels, -127)) if kind == np.int8 else (1, texels)
            scales = [Fraction(float(np.float32(0.3))), Fraction(1), Fraction(1)]
            sizes = (7, 5, 3) if words else (1, 1, 1)
            for (index, place), channel in product(enumerate(np.load(at)), (0, 1)):
                point = [Fraction(float(x)) * scale * size for x, scale, size in zip(place, scales, sizes, strict=True)]
                wanted = interpolate(values[..., channel], point, modes) / unit
                self.assertAlmostEqual(exact[2 * index + channel], float(wanted), delta=1e-12)

    def test_a_coordinate_on_a_centre_needs_no_decision(self) -> None:
        texels = np.random.default_rng(2).uniform(1, 2, (5, 7)).astype(np.float32)
        self.write("t.npy", texels)
        for how in "point", "linear":
            exact = self.exact("sample_centres", "7,5", [f"tex(in:t.npy,{how},normalised)", "v=out:f32:5x7"])
            np.testing.assert_allclose(exact, texels.ravel(), rtol=1e-15)

    def test_a_gather_gives_the_footprint(self) -> None:
        self.write("at.npy", np.array([2.75, 1.25], np.float32))
        exact = self.exact("gather", 1, ["tex(in:rand:f32:5x8:iota)", "in:at.npy", "v=out:f32:4"])
        self.assertEqual(list(exact), [10, 11, 3, 2])

    def test_real_values_pass_through_swaps_and_halves_of_doubles(self) -> None:
        wanted = np.arange(40.0).reshape(5, 8)
        for _ in range(3):
            wider = np.pad(wanted, 1, mode="edge")
            wanted = ((wanted + wider[1:-1, 2:]) / 2 + wider[:-2, 1:-1]) / 3
        specs = ["u=tex(in:rand:f32:5x8:iota,linear)", "v=surf(out:f32:5x8)"]
        exact = self.exact("blur", "8,5", specs, "--steps", "3", "--swap", "u,v")
        np.testing.assert_allclose(exact, wanted.ravel(), rtol=1e-14)
        kernel, block, specs, more = SOUND[-1]
        np.testing.assert_allclose(self.exact(kernel, block, specs, *more), np.arange(1, 33), rtol=1e-15)

    def test_a_handle_may_lie_in_a_struct(self) -> None:
        exact = self.exact("sample_layer", "8,5", ["{i32:1,tex(in:rand:f32:3x5x8:iota,layered)}", "v=out:f32:40"])
        self.assertEqual(list(exact), list(range(320, 640, 8)))

    def test_explain_names_the_filter_and_its_remedy_works(self) -> None:
        words = self.words("sample_line", 64, [f"tex({TABLE},linear)", PLACES, "out:f32:64"])
        (finding,) = self.result("explain", *words, status=1)["findings"]
        self.assertEqual((finding["cause"], finding["line"]), ("approximation", LINES["filtered"]))
        self.assertIn("texture filter", finding["message"])
        self.assertIn("point samples", finding["remedy"])
        self.fpverify("explain", *self.words("interpolate_line", 64, [f"tex({TABLE})", PLACES, "out:f32:64"]))

    def test_a_rounded_coordinate_that_picks_another_texel_is_a_flip(self) -> None:
        specs = [f"tex({TABLE})", "in:rand:f32:1:constant(10)", "out:f32:1"]
        self.assertEqual(self.findings("explain", "pick", 1, specs), [("branch-flip", LINES["picked"])])

    def test_a_filter_that_is_meant_has_no_error(self) -> None:
        words = self.words("sample_line", 64, [f"tex({TABLE},linear)", PLACES, "out:f32:64"])
        self.fpverify("run", *words, "--max-ulp", 16, status=1)
        self.fpverify("run", *words, "--max-ulp", 0.01, "--rounds", f"kernels.cu:{LINES['filtered']}")

    def test_faults_are_found_as_in_buffers(self) -> None:
        def shifted(to: str, by: int, mode: int) -> list[tuple[str, int]]:
            return self.findings("run", "shift", "8,5", ["u=surf(inout:rand:f32:5x8)", to, f"i32:{by}", f"i32:{mode}"])

        for by in 1, -1:
            self.assertEqual(shifted("surf(out:f32:5x8)", by, 2), [("out-of-bounds", LINES["trapped"])])
        self.assertEqual(shifted("surf(out:f32:5x8)", 1, 0), [])
        self.assertEqual(shifted("surf(use:u)", 0, 2), [])
        self.assertEqual(shifted("surf(use:u)", 1, 1), [("race", LINES["shifted"])])
        self.assertEqual([cause for cause, _ in shifted("surf(out:f32:6x8)", 0, 2)], ["unwritten"])
        in_place = self.findings("run", "blur", "8,5", ["u=tex(inout:rand:f32:5x8)", "surf(use:u)"])
        self.assertIn(("aliasing", LINES["stored"]), in_place)

    def test_an_object_that_does_not_suit_stops_the_run(self) -> None:
        for spec, saying in [("u64:0", "given 0, which is no texture object"), ("u64:1", "no texture object"),
                             (f"surf({TABLE})", "no texture object"), (f"tex({TABLE},fetch)", "only tex1Dfetch"),
                             ("tex(in:rand:f32:2x2x2)", "has three dimensions")]:
            self.refused("run", *self.words("sample_line", 64, [spec, PLACES, "out:f32:64"]), saying=saying, status=3)
        self.refused("run", *self.words("forgets_bytes", 4, ["surf(out:f32:4)"]), saying="takes its x in bytes", status=3)
        self.refused("run", *self.words("cube", 1, [f"tex({TABLE})", "out:f32:1"]), saying="no cube maps")

    def test_what_cuda_would_refuse_is_refused(self) -> None:
        for spec, saying in [(f"tex({TABLE},cubic)", "'cubic' is not point"), ("tex(in:rand:u8:4,linear)", "read as floats"),
                             ("tex(in:rand:bf16:4)", "cannot be bf16"), ("tex(in:rand:f32:4x3,channels=3)", "1, 2 or 4"),
                             ("tex(in:rand:f32:4x3,pitched)", "multiple of 32"), ("tex(in:rand:f32:131073)", "1 to 131072"),
                             ("tex(in:rand:f32:4", "must end with )"), ("tex(i32:1)", "starts with its buffer"),
                             (TABLE, "tex(...)")]:
            self.refused("run", *self.words("sample_line", 64, [spec, PLACES, "out:f32:64"]), saying=saying)

    def test_a_gpu_gives_the_emulators_bits(self) -> None:
        self.require_gpu()
        for kernel, block, specs, more in SOUND:
            for device in "cpu", "gpu":
                result = self.result("run", *self.words(kernel, block, specs, device), *more, "--save", device)
                self.assertEqual(result["device"] == "cpu", device == "cpu")
            self.assertEqual(self.load("cpu/fmad-on_v.npy").tobytes(), self.load("gpu/fmad-on_v.npy").tobytes(), kernel)
