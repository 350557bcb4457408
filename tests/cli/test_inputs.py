"""Input as a hurried user gives it: other spellings, arrays of the wrong type, and checks of nothing."""
import os
import threading

import helper
import numpy as np

KERNELS = """
__constant__ float taps[8];
__device__ float gain;
extern "C" __global__ void scale(const float *x, float *y, int n)
{
    if (threadIdx.x < n)
        y[threadIdx.x] = x[threadIdx.x] * gain + taps[0];
}
__global__ void total(float *y) { atomicAdd(y, 0.1f); }
__global__ void racy(float *y) { y[8] = y[threadIdx.x] = threadIdx.x; }
"""
RUN = ("run", "k.cu", "--fmad=on", "--device", "cpu", "--grid", 1, "--block", 8)


def output(result):
    return result["runs"][0]["outputs"][0]


class Spellings(helper.TestCase):
    def test_those_of_nvcc_and_numpy_mean_the_same(self):
        wanted = self.result("matmul", "--size", 10, "--fmad=off", "--type", "f64", "--max-scaled-ulp", 9)
        found = self.result("matmul", "--size", "1e1", "-fmad=false", "--type", "double", "--max_scaled_ulp", 9)
        self.assertEqual(found["limits"], wanted["limits"])
        self.assertEqual([(run["build"], run["outputs"]) for run in found["runs"]],
                         [("fmad-off", wanted["runs"][0]["outputs"])])

    def test_an_output_never_replaces_an_input(self):
        table = self.write("a.csv", "1\n2\n")
        self.refused("compare", "a.csv", "a.csv", "--plot", "./a.csv", saying="an input of this command")
        self.assertEqual(table.read_text(), "1\n2\n")


class Arrays(helper.TestCase):
    def setUp(self):
        super().setUp()
        rng = np.random.default_rng(1)
        self.a, self.b = (rng.standard_normal(shape).astype(np.float16) for shape in ((4, 6), (6, 5)))
        self.c = self.a.astype(np.float32) @ self.b.astype(np.float32)
        for name, array in ("a", self.a), ("b", self.b), ("c", self.c):
            self.write(f"{name}.npy", array)

    def test_every_command_takes_a_type_and_a_shape_after_the_name(self):
        self.write("a.dat", self.a.astype(np.float32).tobytes())
        for more in ("--result", "c.npy"), ("--fmad=on", "--device", "cpu"):
            wanted = self.result("matmul", "--a", "a.npy", "--b", "b.npy", *more)
            found = self.result("matmul", "--a", "~/a.dat:float32:4x6", "--b", "b.npy", *more,
                                env={"HOME": str(self.folder)})
            self.assertEqual(output(found), output(wanted))
        self.assertEqual(output(self.result("compare", "a.dat:f32:4x6", "a.npy"))["max_ulp"], 0)

    def test_a_pipe_is_read(self):
        pipe = self.folder / "pipe"
        os.mkfifo(pipe)
        threading.Thread(target=pipe.write_bytes, args=[(self.folder / "c.npy").read_bytes()], daemon=True).start()
        found = output(self.result("compare", pipe, "c.npy"))
        self.assertEqual((found["count"], found["max_ulp"]), (20, 0))

    def test_a_result_is_not_rounded_to_the_type_of_its_factors(self):
        product = ("matmul", "--a", "a.npy", "--b", "b.npy", "--result")
        found = self.result(*product, "c.npy", "--type", "f16")
        self.assertEqual(output(found), output(self.result(*product, "c.npy")))
        self.assertIn("its own f32", found["warnings"][0])
        self.write("narrow.npy", self.c.astype(np.float16).astype(np.float32))
        self.assertEqual(output(self.result(*product, "narrow.npy", "--type", "f16"))["type"], "f16")

    def test_a_text_result_says_which_ulps_it_is_measured_in(self):
        np.savetxt(self.folder / "c.csv", self.c, "%.9g", ",")
        self.assertIn("c.csv:f32", self.result("compare", "c.csv", "c.npy")["warnings"][-1])
        self.assertEqual(output(self.result("compare", "c.csv:f32", "c.npy"))["max_ulp"], 0)

    def test_a_widened_result_is_noticed(self):
        values = np.random.default_rng(1).standard_normal(100)
        self.write("reference.npy", values)
        self.write("result.npy", values.astype(np.float16).astype(np.float32))
        self.assertIn("FILE:f16", self.result("compare", "result.npy", "reference.npy")["warnings"][0])
        self.assertEqual(self.result("compare", "result.npy:f16", "reference.npy").get("warnings", []), [])

    def test_the_map_shows_one_nan_in_a_patch(self):
        values = np.ones((128, 128))
        self.write("reference.npy", values)
        values[5, 127] = np.nan
        self.write("result.npy", values.astype(np.float32))
        self.fpverify("compare", "result.npy", "reference.npy", "--json", "r.json", status=1)
        self.fpverify("report", "r.json", "--plots", "map", "-o", "map.svg", "-o", "map.csv")
        cells = np.array(output(self.result("compare", "result.npy", "reference.npy", status=1))["map"], float)
        self.assertEqual(np.argwhere(np.isinf(cells)).tolist(), [[2, 63]])
        self.assertEqual((self.folder / "map.csv").read_text().count("inf"), 1)


class Kernels(helper.TestCase):
    def setUp(self):
        super().setUp()
        self.write("k.cu", KERNELS)

    def scale(self, x="in:rand:f32:8", n=8, gain="f32:0.3", taps="in:rand:f32:8"):
        return (*RUN, "--kernel", "scale", "--arg", x, "--arg", "out:float:8", "--arg", f"int:{n}",
                "--symbol", f"gain={gain}", "--symbol", f"taps={taps}")

    def test_only_arithmetic_tells_the_type_of_an_undeclared_buffer(self):
        self.write("k.cu", """extern "C" __global__ void mixed(const float *x, float *y, double *total, const float4 *old)
            {
                __shared__ float staged[8];
                staged[threadIdx.x] = x[threadIdx.x];
                __syncthreads();
                y[threadIdx.x] = staged[7 - threadIdx.x] * 0.1;
                if (threadIdx.x == 0)
                    *(float4 *)total = *old, total[2] = 0;
            }""")

        def words(x, y):
            specs = f"x=in:rand:{x}:8", f"y=out:{y}:8", "out:f64:3", "in:rand:f64:2"
            return *RUN, *(word for spec in specs for word in ("--arg", spec))
        self.fpverify(*words("f32", "f32"), "--max-ulp", 1)
        self.refused(*words("f64", "f32"), saying="buffer x holds f64")
        self.refused(*words("f32", "f64"), saying="buffer y holds f64")

    def test_data_of_another_type_does_not_pass_in_silence(self):
        self.assertEqual(self.result(*self.scale()).get("warnings", []), [])
        self.refused(*self.scale(x="in:rand:f64:8"), saying="buffer 0 holds f64")
        self.fpverify(*self.scale(x="in:rand:f64:8", n=0), status=1)
        self.assertIn("first 12 of its 32", self.result(*self.scale(taps="in:rand:f32:3"))["warnings"][0])
        self.refused(*self.scale(taps="in:rand:f64:4"), saying="elements have 4 bytes")
        self.refused(*self.scale(gain="i32:2"), saying="the variable is f32")

    def test_a_limit_is_not_met_by_writing_nothing(self):
        result = self.result(*self.scale(n=0), "--allow", "unwritten", "--max-ulp", 1, status=1)
        self.assertIn("no element was measured", result["breaches"][0])

    def test_saved_exact_values_leave_out_what_the_run_left_out(self):
        ran = output(self.result(*self.scale(n=5), "--allow", "unwritten", "--save", "."))
        found = output(self.result("compare", "fmad-on_1.npy", "exact_1.npy", "--max-ulp", 1))
        self.assertEqual((found["count"], found["max_ulp"]), (5, ran["max_ulp"]))

    def test_a_sampled_total_is_not_measured(self):
        result = self.result("run", "k.cu", "--fmad=on", "--kernel", "total", "--grid", 64, "--block", 1,
                             "--arg", "out:f32:1", "--sample", 2, status=1)
        self.assertEqual((output(result)["undecided"], "max_ulp" in output(result)), (1, False))
        self.assertIn("outside the sample", result["warnings"][0])

    def test_a_new_case_with_a_finding_fails_until_it_is_stored(self):
        self.write("a.suite", "[a]\ncommand = run k.cu --fmad=on --device cpu --kernel racy \\\n"
                              "    --grid 1 --block 8 --arg out:f32:9\n")
        self.write("a.baseline.json", '{"format": 1, "cases": []}')
        self.assertEqual(self.result("regress", "a.suite", status=1)["cases"][0]["outcome"], "new")
        self.fpverify("regress", "a.suite", "--update")
        self.assertIn("a still has the baseline's race", self.fpverify("regress", "a.suite").stdout)

    def test_the_outcome_of_a_suite_makes_a_page(self):
        self.write("a.csv", "1\n")
        self.write("a.suite", "[<b>]\ncommand = compare a.csv a.csv\n")
        printed = self.fpverify("regress", "a.suite", "--update", "--json", "night.json").stdout
        self.assertEqual(self.fpverify("report", "night.json").stdout, printed)
        self.fpverify("report", "night.json", "-o", "night.html")
        self.assertIn("&lt;b&gt;", (self.folder / "night.html").read_text())
        self.refused("report", "night.json", "-o", "night.svg", saying="--history")
