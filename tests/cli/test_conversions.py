"""The bits of cvt for floats of a byte or less, against a search in the table of each format's values."""
import hashlib
from typing import NamedTuple

import helper
import numpy as np

COUNT = 1 << 16
# Of the outputs of HOPPER_FORMS for words(), from an H200.
GPU_CHECKSUM = "31760d257507192e"


class Format(NamedTuple):
    fraction_bits: int
    bias: int
    largest: int  # codes
    sign: int

    def magnitudes(self) -> np.ndarray:
        exponent, fraction = np.divmod(np.arange(self.largest + 1), 1 << self.fraction_bits)
        return np.ldexp(fraction / 2**self.fraction_bits + (exponent > 0), np.maximum(exponent, 1) - self.bias)

    def encode(self, x: np.ndarray) -> np.ndarray:
        """To nearest, ties to even, and saturating. A NaN is all ones but the sign."""
        table = self.magnitudes()
        middles = (table[:-1] + table[1:]) / 2
        below, above = (np.searchsorted(middles, np.abs(x), side) for side in ("left", "right"))
        return np.where(np.isnan(x), self.sign - 1, np.where(below % 2, above, below) + self.sign * np.signbit(x))

    def decode(self, codes: np.ndarray) -> np.ndarray:
        table = np.append(self.magnitudes(), [np.inf if self.largest == 0x7b else np.nan, np.nan, np.nan, np.nan])
        return np.where(codes & self.sign, -1, 1) * table[codes % self.sign]


FORMATS = {"e4m3": Format(3, 7, 0x7e, 0x80), "e5m2": Format(2, 15, 0x7b, 0x80), "e2m3": Format(3, 1, 0x1f, 0x20),
           "e3m2": Format(2, 3, 0x1f, 0x20), "e2m1": Format(1, 1, 0x7, 0x8)}


def forms(names: tuple[str, ...], sources: tuple[str, ...]) -> list[str]:
    return [form for name in names for relu in ("", ".relu")
            for form in (*(f"cvt.rn.satfinite{relu}.{name}x2.{source}" for source in sources),
                         f"cvt.rn{relu}.f16x2.{name}x2")]


HOPPER_FORMS = forms(("e4m3", "e5m2"), ("f32", "f16x2"))
BLACKWELL_FORMS = [*forms(("e2m3", "e3m2", "e2m1"), ("f32",)), "cvt.rn.bf16x2.ue8m0x2",
                   *(f"cvt.{rounding}{finite}.ue8m0x2.{source}" for rounding in ("rz", "rp")
                     for finite in ("", ".satfinite") for source in ("f32", "bf16x2"))]


def width(name: str) -> int:
    return 32 if "f" in name else 8 if name == "e2m1x2" else 16


def kernel(spellings: list[str], target: str) -> str:
    """Row k of `out` is form k of each pair of words. One with a single operand takes the first's low bits."""
    body = ""
    for spelling in spellings:
        to, source = spelling.split(".")[-2:]
        operands = "a32, b32" if source == "f32" else f"a{width(source)}"
        body += f"{spelling} d{width(to)}, {operands}; st.global.b{width(to)} [q], d{width(to)}; add.u64 q, q, row;\n"
    return f""".version 8.7\n.target {target}\n.address_size 64
        .visible .entry convert(.param .u64 words, .param .u64 out) {{
        .reg .b8 a8, d8, rest; .reg .b16 a16, d16; .reg .b32 a32, b32, d32, i, t; .reg .b64 p, q, row;
        mov.u32 i, %ctaid.x; mov.u32 t, %tid.x; mad.lo.u32 i, i, 256, t; mov.u32 t, %nctaid.x; mul.wide.u32 row, t, 1024;
        ld.param.u64 p, [words]; mad.wide.u32 p, i, 8, p; ld.param.u64 q, [out]; mad.wide.u32 q, i, 4, q;
        ld.global.v2.b32 {{a32, b32}}, [p]; cvt.u16.u32 a16, a32; mov.b16 {{a8, rest}}, a16;\n{body} ret; }}"""


def words() -> np.ndarray:
    """Each half of the first takes every pattern. The second is every tie, and the first lies beside one."""
    upper = np.arange(COUNT, dtype=np.uint32) << 16
    return np.stack([upper | np.arange(COUNT, dtype=np.uint32) * 40503 % COUNT, upper], axis=1)


def elements(pairs: np.ndarray, source: str) -> np.ndarray:
    """The operands as doubles, the high one first."""
    if source == "f32":
        return pairs.T.copy().view(np.float32).astype(float)
    half = width(source) // 2
    codes = np.stack([pairs[:, 0] >> half, pairs[:, 0]]) % np.uint32(1 << half)
    if source == "f16x2":
        return codes.astype(np.uint16).view(np.float16).astype(float)
    if source == "bf16x2":
        return (codes << 16).view(np.float32).astype(float)
    if source == "ue8m0x2":
        return np.where(codes == 255, np.nan, np.ldexp(1.0, codes.astype(int) - 127))
    return FORMATS[source[:-2]].decode(codes)


def expected(spelling: str, pairs: np.ndarray) -> np.ndarray:
    to, source = spelling.split(".")[-2:]
    x = elements(pairs, source)
    x = np.where(np.signbit(x) & ~np.isnan(x), 0, x) if ".relu" in spelling else x
    if to == "f16x2":
        codes = np.where(np.isnan(x), 0x7fff, x.astype(np.float16).view(np.uint16))
    elif to == "bf16x2":
        codes = np.where(np.isnan(x), 0x7fff, x.astype(np.float32).view(np.uint32) >> 16)
    elif to == "ue8m0x2":
        powers = np.ldexp(1.0, np.arange(-127, 129))
        codes = np.searchsorted(powers[:-1], abs(x)) if ".rp" in spelling else np.searchsorted(powers[1:], abs(x), "right")
        codes = np.where(np.isnan(x), 255, np.minimum(codes, 255 - (".satfinite" in spelling)))
    else:
        codes = FORMATS[to[:-2]].encode(x)
    high, low = codes.astype(np.uint32)
    return high << width(to) // 2 | low


class Conversions(helper.TestCase):
    def convert(self, spellings: list[str], target: str, device: str, pairs: np.ndarray) -> tuple[dict, np.ndarray]:
        self.write("convert.ptx", kernel(spellings, target))
        result = self.result("run", "convert.ptx", "--grid", len(pairs) // 256, "--block", 256,
                             "--arg", f"in:{self.write('words.npy', pairs)}",
                             "--arg", f"out:u32:{len(spellings)}x{len(pairs)}",
                             "--fmad=on", "--device", device, "--save", "saved", status=(0, 1))
        found = self.load("saved/fmad-on_1.npy")
        for spelling, row in zip(spellings, found):
            with np.errstate(invalid="ignore"):
                np.testing.assert_array_equal(row, expected(spelling, pairs), spelling)
        return result["runs"][0], found

    def test_hoppers_forms_give_an_h200s_bits(self) -> None:
        run, found = self.convert(HOPPER_FORMS, "sm_90", "cpu", words())
        self.assertTrue(run["bit_exact"])
        self.assertEqual(hashlib.sha256(found.tobytes()).hexdigest()[:16], GPU_CHECKSUM)

    def test_a_gpu_gives_the_same(self) -> None:
        self.require_gpu()
        _, found = self.convert(HOPPER_FORMS, "sm_89", "gpu", words())
        self.assertEqual(hashlib.sha256(found.tobytes()).hexdigest()[:16], GPU_CHECKSUM)

    def test_later_forms_follow_the_isa_and_are_doubted(self) -> None:
        run, _ = self.convert(BLACKWELL_FORMS, "sm_100a", "cpu", words())
        self.assertFalse(run["bit_exact"])
        for spelling in "cvt.rn.f16x2.e2m1x2", "cvt.rn.bf16x2.ue8m0x2":
            self.assertFalse(self.convert([spelling], "sm_100a", "cpu", words()[:256])[0]["bit_exact"])
