"""Products on tensor cores: their exact values, their faults, their causes, and other GPUs."""
from fractions import Fraction

import helper
import numpy as np
from test_exact import ExactCase, rationals, uniform

SOURCE = helper.SOURCE / "tests/tensor/kernels.cu"
LINES = helper.labels(SOURCE)
HOPPER = ("--arch", "sm_90a")
PLAIN, PROMOTES, OVERWRITES, SKIPS_LINE, OVERRUNS = range(5)
SCALED_PRODUCT = """.version 8.7
.target sm_90
.address_size 64
.entry k(.param .u64 sums, .param .f32 scale) {
    .reg .b32 t, x, d<4>; .reg .b64 at;
    mov.u32 t, %tid.x; ld.param.f32 x, [scale]; cvt.rn.f32.u32 d0, t; mulROUNDING.f32 d0, d0, x;
    mma.sync.aligned.m16n8k32.row.col.f32.e4m3.e4m3.f32 {d0,d1,d2,d3}, {t,t,t,t}, {t,t}, {d0,x,x,x};
    ld.param.u64 at, [sums]; mad.wide.u32 at, t, 4, at; st.global.f32 [at], d0;
}
"""
# Its kernels multiply words of x, in the shape and types of FORM.
TARGETED = ".version 8.7\n.target sm_89\n.address_size 64\n"
WORD_PRODUCT = """.entry NAME(.param .u64 x, .param .u64 y) {
    .reg .b32 t, w, d<4>; .reg .b64 at;
    mov.u32 t, %tid.x; ld.param.u64 at, [x]; mad.wide.u32 at, t, 4, at; ld.global.b32 w, [at]; mov.b32 d0, 0;
    mma.sync.aligned.FORM.f32 {d0,d1,d2,d3}, {w,w,w,w}, {w,w}, {d0,d0,d0,d0};
    ld.param.u64 at, [y]; mad.wide.u32 at, t, 4, at; st.global.f32 [at], d0;
}
"""
FORMS = {"f16": "m16n8k16.row.col.f32.f16.f16", "e4m3": "m16n8k32.row.col.f32.e4m3.e4m3"}


class Values(ExactCase):
    def test_factors_are_exact_before_they_are_rounded(self):
        a, b = uniform(64 * 16), uniform(16 * 8)
        self.launch("computed_factors", a, b, "out:f32:64x8", source=SOURCE, block=128, options=HOPPER)
        product = np.array(rationals(a)).reshape(64, 16) @ np.array(rationals(b)).reshape(16, 8)
        self.assert_close(self.exact(2), list(product.ravel() * Fraction(-1, 21)), 40)
        self.assertLess(self.latest["runs"][0]["outputs"][0]["max_absolute"], 2**-12)

    def test_fragments_of_bytes_in_each_shape_and_layout(self):
        a, b = np.random.default_rng(1).integers(-128, 128, (2, 32, 32), np.int8)
        self.launch("bytes", a, b, "out:i32:768", source=SOURCE, options=HOPPER)
        a, b = a.astype(int), b.astype(int)
        wanted = np.concatenate([a[:16, :16] @ b[:16, :16], a.T[:, :16] @ b.T[:16, :8], a.T[:8, :16] @ b.T[:16]], None)
        self.assertEqual(self.load("saved/fmad-off_2.npy").tolist(), wanted.tolist())

    def test_an_undecided_integer_reaches_only_its_row(self):
        for x, undecided in ((2.5, 16), (2.25, 0)):
            self.launch("quantised", np.float32([x]), "out:i32:256", source=SOURCE, options=HOPPER)
            self.assertEqual(self.undecided(), {"1": undecided})

    def test_what_a_hopper_gpu_gave_at_a_tie_and_for_fragments_of_bytes(self):
        self.launch("past_a_tie", "out:f16:4", source=SOURCE, grid=4, options=HOPPER)
        self.assertEqual(self.load("saved/fmad-off_0.npy").tolist(), [0, 0, 2**-24, 2**-24])
        result = self.launch("byte_fragments", "in:rand:i8:1024", "out:i8:3584", source=SOURCE, options=HOPPER)
        self.assertEqual(result["runs"][0]["outputs"][0]["hash"][:16], "213e3f624b3796fc")


class Fp8(helper.TestCase):
    def command(self, name, way, depth=64, block=128):
        return (name, SOURCE, "--kernel", "fp8_product", "--grid", 1, "--block", block, *HOPPER, "--fmad=off",
                "--device", "cpu", "--arg", f"in:rand:e4m3:64x{depth}:positive", "--arg", f"in:rand:e4m3:8x{depth}:positive",
                "--arg", "out:f32:64x8", "--arg", f"i32:{depth}", "--arg", f"i32:{way}")

    def test_short_sums_are_named_and_promotion_helps(self):
        result = self.result(*self.command("explain", PLAIN, 2048), status=1)
        finding = result["findings"][0]
        self.assertEqual((finding["cause"], finding["line"]), ("accumulation", LINES["product"]))
        self.assertIn("14 of an f32's 24 bits", finding["message"])
        self.assertIn("Promote to f32 more often", finding["remedy"])
        promoted = self.result(*self.command("run", PROMOTES, 2048))
        before, after = (each["runs"][0]["outputs"][0]["max_ulp"] for each in (result, promoted))
        self.assertLess(after, before / 20)

    def test_faults_in_shared_factors(self):
        for way, cause in ((OVERWRITES, "race"), (SKIPS_LINE, "uninitialised"), (OVERRUNS, "out-of-bounds")):
            finding = self.result(*self.command("run", way), status=1)["findings"][0]
            self.assertEqual(finding["cause"], cause)
            self.assertIn(LINES["product"], (finding["line"], finding.get("other_line")))

    def test_part_of_a_warpgroup_is_stopped(self):
        self.refused(*self.command("run", PLAIN, block=64), saying="fewer than the 128 threads", status=3)


class GivenPtx(helper.TestCase):
    def product(self, kinds, given, *options):
        self.write("k.ptx", TARGETED + "".join(WORD_PRODUCT.replace("NAME", f"of_{kind}").replace("FORM", FORMS[kind])
                                               for kind in kinds))
        return self.result("run", "k.ptx", "--kernel", f"of_{kinds[0]}", "--grid", 1, "--block", 32, "--fmad=on",
                           "--device", "cpu", "--arg", f"x=in:rand:{given}:128", "--arg", "out:f32:32", *options,
                           status=(0, 1))

    def test_fp8_takes_its_target_and_the_rest_says_that_it_does_not(self):
        for kinds, options, arch, is_noted in ((["e4m3"], (), "sm_89", False), (["e4m3"], ("--arch", 90), "sm_90", False),
                                               (["f16"], (), "sm_90", True), (["f16", "e4m3"], (), "sm_90", True)):
            result = self.product(kinds, kinds[0], *options)
            self.assertEqual((result["arch"], "--arch sm_89" in str(result["notes"]), result["warnings"]),
                             (arch, is_noted, []))

    def test_factors_of_another_format_are_warned_of(self):
        for kind, given in ("f16", "bf16"), ("e4m3", "e5m2"):
            self.assertRegex(str(self.product([kind], given)["warnings"]), f"x holds {given}.* multiply {kind}")


class OtherGpus(helper.TestCase):
    def test_an_a100_and_a_b200_give_other_bits(self):
        result = self.result("explain", SOURCE, "--kernel", "halves", "--grid", 1, "--block", 32, "--device", "cpu",
                             "--build", "a100=-arch=sm_80,b200=-arch=sm_100", "--arg", "in:rand:f16:32x32",
                             "--arg", "in:rand:f16:32x32", "--arg", "out:f32:16x16")
        self.assertEqual((result["arch"], [run["bit_exact"] for run in result["runs"]]), ("sm_80, sm_100", [True, True]))
        self.assertGreater(result["differences"][0]["differing"], 0)
        self.assertIn("each uses its own GPU's tensor cores", " ".join(result["notes"]))

    def test_wgmma_for_plain_sm_90_says_what_it_needs(self):
        self.write("k.ptx", ".version 8.0\n.target sm_90\n.address_size 64\n.entry k() { wgmma.fence.sync.aligned; }\n")
        self.refused("run", "k.ptx", "--grid", 1, "--block", 128, "--fmad=on", saying="needs --arch sm_90a", status=3)

    def test_a_multiply_that_is_fused_into_a_widened_product_is_doubted(self):
        for rounding, is_bit_exact in (("", False), (".rn", True)):
            self.write("k.ptx", SCALED_PRODUCT.replace("ROUNDING", rounding))
            run = self.result("run", "k.ptx", "--grid", 1, "--block", 32, "--arg", "out:f32:32", "--arg", "f32:3",
                              "--fmad=on", "--device", "cpu")["runs"][0]
            self.assertEqual((run["bit_exact"], "its last add" in str(run.get("doubts"))), (is_bit_exact, not is_bit_exact))
