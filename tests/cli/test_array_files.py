"""Arrays as NumPy and PyTorch save them, and results that must not be rounded."""
import os
import threading
import zipfile

import helper
import numpy as np


def output(result):
    return result["runs"][0]["outputs"][0]


def bfloat16_bits(values):
    return (np.asarray(values, np.float32).view(np.uint32) >> 16).astype(np.uint16)


class Archives(helper.TestCase):
    def setUp(self):
        super().setUp()
        rng = np.random.default_rng(1)
        a, b = (rng.standard_normal(shape).astype(np.float32) for shape in ((4, 6), (6, 5)))
        self.arrays = {"a": a, "f32": b, "7": a @ b, "dense/kernel:0": np.asfortranarray(a)}
        for name, array in ("a", a), ("b", b), ("c", a @ b):
            self.write(f"{name}.npy", array)

    def test_a_member_reads_as_its_own_file(self):
        wanted = output(self.result("matmul", "--a", "a.npy", "--b", "b.npy", "--result", "c.npy"))
        for save in np.savez, np.savez_compressed:
            save(self.folder / "all.npz", **self.arrays)
            for a in "all.npz:a", "all.npz:a.npy:f32:4x6", "all.npz:dense/kernel:0":
                self.assertEqual(
                    output(self.result("matmul", "--a", a, "--b", "all.npz:f32", "--result", "all.npz:7")), wanted
                )
        built = [output(self.result("matmul", "--fmad=on", "--device", "cpu", "--input", files))
                 for files in ("a.npy,b.npy", "all.npz:a,all.npz:f32")]
        self.assertEqual(*built)

    def test_a_zip64_directory(self):
        limit, zipfile.ZIP64_LIMIT = zipfile.ZIP64_LIMIT, 8
        self.addCleanup(setattr, zipfile, "ZIP64_LIMIT", limit)
        np.savez(self.folder / "all.npz", **self.arrays)
        self.assertIn(b"PK\x06\x06", (self.folder / "all.npz").read_bytes())
        self.assertEqual(output(self.result("compare", "all.npz:7", "c.npy"))["max_ulp"], 0)

    def test_a_wrong_name_lists_the_members_and_damage_is_noticed(self):
        np.savez(self.folder / "all.npz", **self.arrays)
        for name in "all.npz", "all.npz:", "all.npz:z:f32":
            self.refused("compare", name, "a.npy", saying="it holds a, f32, 7, dense/kernel:0")
        whole = (self.folder / "all.npz").read_bytes()
        self.write("all.npz", whole.replace(self.arrays["a"].tobytes(), (2 * self.arrays["a"]).tobytes()))
        self.refused("compare", "all.npz:a", "a.npy", saying="'a' is damaged")
        self.write("all.npz", whole[:-30])
        self.refused("compare", "all.npz:a", "a.npy", saying="not a whole zip archive")


class Types(helper.TestCase):
    def test_16_bit_integers_hold_the_bits_of_16_bit_floats(self):
        values = np.array([[1.5, -2.25], [0, 384]])
        self.write("values.npy", values)
        for name, bits in ("bf16", bfloat16_bits(values)), ("f16", values.astype(np.float16)):
            for integer in np.uint16, np.int16:
                self.write("bits.npy", bits.view(integer))
                found = output(self.result("compare", f"bits.npy:{name}", "values.npy", "--max-ulp", 0))
                self.assertEqual((found["type"], found["measured"]), (name, 4))
        self.write("numbers.npy", np.array([1, 2, -3, 4], np.int16))
        self.refused("compare", "numbers.npy:f16", "values.npy", saying="could be numbers")

    def test_a_saved_bf16_array_is_float32_to_numpy_and_bf16_to_us(self):
        self.write("a.npy", bfloat16_bits(np.random.default_rng(1).standard_normal((8, 8))))
        self.write("k.cu", "#include <cuda_bf16.h>\n__global__ void k(const __nv_bfloat16 *x, __nv_bfloat16 *y)"
                           "{ y[threadIdx.x] = __float2bfloat16(0.3f * __bfloat162float(x[threadIdx.x])); }")
        ran = output(self.result("run", "k.cu", "--fmad=on", "--device", "cpu", "--grid", 1, "--block", 64,
                                 "--arg", "in:a.npy:bf16", "--arg", "out:bf16:64", "--save", "."))
        self.assertEqual(self.load("fmad-on_1.npy").dtype, np.float32)
        np.testing.assert_array_equal(bfloat16_bits(self.load("input_0.npy")), self.load("a.npy"))
        found = output(self.result("compare", "fmad-on_1.npy", "exact_1.npy"))
        self.assertEqual((found["type"], found["max_ulp"]), ("bf16", ran["max_ulp"]))
        products = [output(self.result("matmul", "--type", "bf16", "--a", name, "--b", name, "--fmad=on", "--device", "cpu"))
                    for name in ("a.npy", "input_0.npy")]
        self.assertEqual(*products)

    def test_no_way_in_rounds_a_result(self):
        self.write("one.txt", "1\n")
        self.write("r.txt", "1.003\n")
        stored = self.write("r.npy", np.array([1.003], np.float32)).read_bytes()
        self.write("r.dat", stored)
        np.savez(self.folder / "r.npz", r=np.array([1.003]))
        os.mkfifo(self.folder / "pipe")
        for name in "r.txt", "r.npy", "r.dat", "r.npz:r", "pipe":
            for words in (
                ("compare", f"{name}:bf16", "one.txt"),
                ("matmul", "--a", "one.txt:1x1", "--b", "one.txt:1x1", "--result", name, "--type", "bf16"),
            ):
                if name == "pipe":
                    threading.Thread(target=(self.folder / "pipe").write_bytes, args=[stored], daemon=True).start()
                self.assertAlmostEqual(output(self.result(*words, "--atol", 0.001, status=1))["max_absolute"], 0.003, 6)

    def test_long_whole_numbers_keep_their_digits(self):
        self.write("r.txt", f"{2**53}\n")
        self.write("e.txt", f"{2**53 + 1}\n")
        self.assertEqual(output(self.result("compare", "r.txt:i64", "e.txt", "--max-ulp", 0, status=1))["differing"], 1)

    def test_two_rows_are_an_exact_value_only_if_the_second_is_the_rest_of_the_first(self):
        self.write("r.npy", np.array([1.0, 3.0]))
        self.write("e.npy", np.array([[1.0, 3.0], [2.0**-54, 0]]))
        self.assertEqual(output(self.result("compare", "r.npy", "e.npy"))["max_ulp"], 0.25)
        for rows in [[0.5, 1.0], [0.5, 2.0]], [[1.0, np.nan], [0, 7]], [[1.0, 3.0], [0, np.nan]]:
            self.write("e.npy", np.array(rows))
            self.refused("compare", "r.npy", "e.npy", saying="the reference 2x2")


class Margins(helper.TestCase):
    def test_empty_rows_at_the_end_hide_no_difference(self):
        self.write("padded.csv", "a,b\n1.5,2.5\n3.5,4.5\n,\n")
        self.write("plain.csv", "a,b\n1.5,2.5\n3.5,4.5\n\n")
        self.write("plain.npy", np.array([[1.5, 2.5], [3.5, 4.5]]))
        self.write("unit.npy", np.eye(2))
        for command in (
            (lambda x, y: ("compare", x, y)),
            (lambda x, y: ("matmul", "--result", x, "--a", y, "--b", "unit.npy")),
        ):
            for pair in ("padded.csv", "plain.csv"), ("plain.csv", "padded.csv"):
                self.refused(*command(*pair), saying="padded.csv: line 4: an empty row")
            for other in "padded.csv", "plain.npy", "plain.csv:2x2":
                self.fpverify(*command("padded.csv", other), "--max-ulp", 0)

    def test_a_column_is_not_shifted_by_a_blank_line(self):
        self.write("first.csv", "y\n\n1.5\n2.5\n")
        self.write("last.csv", "y\n1.5\n2.5\n\n")
        self.write("plain.csv", "1.5\n2.5\n")
        self.refused("compare", "first.csv", "last.csv", saying="last.csv: line 4: an empty row")
        for name in "first.csv", "last.csv":
            self.fpverify("compare", name, "plain.csv", "--max-ulp", 0)
