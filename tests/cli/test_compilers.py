"""PTX from Clang, CuPy, Numba and Triton, whose exact results NumPy confirms in double precision."""
import helper
import numpy as np

FOLDER = helper.SOURCE / "tests/ptx/compilers"
TRITON_SCRATCH = ["null", "null"]


class OtherCompilers(helper.TestCase):
    def random(self, name, shape, dtype=np.float32):
        values = np.random.default_rng(list(name.encode())).uniform(-1, 1, shape).astype(dtype)
        self.write(f"{name}.npy", values)
        return values.astype(np.float64)

    def check(self, name, arguments, expected, grid=1, shared=0):
        """The kernel writes to the argument named y."""
        words = [word for argument in arguments for word in ("--arg", argument)]
        result = self.result("run", FOLDER / name, "--grid", grid, "--block", 64, "--shared", shared, *words,
                             "--device", "cpu", "--fmad=on", "--save", "saved")
        output = result["runs"][0]["outputs"][0]
        self.assertEqual(result["reference"], "ptx-as-given")
        self.assertEqual((result["findings"], output["undecided"], output["count"]), ([], 0, expected.size))
        self.assertLess(output["max_scaled_ulp"], 8)
        np.testing.assert_allclose(self.load("saved/exact_y.npy")[0], expected.ravel(), rtol=1e-12)

    def test_clang(self):
        expected = [1.0]
        for i, term in enumerate(self.random("x", 64)[:-1]):
            expected.append(expected[-1] * term + 2.0 ** (1 - i))
        for name in ("clang_O0.ptx", "clang_O2.ptx"):
            with self.subTest(name):
                self.check(name, ["in:x.npy", "y=out:f32:64"], np.array(expected))

    def test_cupy(self):
        x = self.random("x", 100)
        arrays = [f"{{{buffer},i64:100,i64:100,i64:4}}" for buffer in ("in:x.npy", "y=out:f32:100")]
        self.check("cupy_horner.ptx", arrays, (x * 0.375 - 1.5) * x)

    def test_numba(self):
        def array(buffer, count):
            return ["null", "null", f"i64:{count}", "i64:4", buffer, f"i64:{count}", "i64:4"]

        x = self.random("x", 50)
        self.check("numba_norm.ptx", array("in:x.npy", 50) + array("y=out:f32:1", 1), np.linalg.norm(x))

    def test_triton_softmax(self):
        """Its exp is ex2 of a product with log2(e) rounded to f32, and the reference keeps that constant."""
        x = self.random("x", (4, 96))
        weights = np.exp2(x * np.float64(np.float32(np.log2(np.e))))
        self.check("triton_softmax.ptx", ["in:x.npy", "y=out:f32:4x96", "i32:96", *TRITON_SCRATCH],
                   weights / weights.sum(axis=1, keepdims=True), grid=4, shared=8)

    def test_triton_product(self):
        a, b = self.random("a", (32, 128), np.float16), self.random("b", (128, 32), np.float16)
        self.check("triton_product.ptx", ["in:a.npy", "in:b.npy", "y=out:f32:32x32", *TRITON_SCRATCH], a @ b,
                   shared=8192)
