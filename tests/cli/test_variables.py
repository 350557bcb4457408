"""A __device__ variable is an output like any other, and one that was never set does not pass."""
import helper
import numpy as np

KERNELS = helper.SOURCE / "tests/cli/variables.cu"


def launch(kernel):
    return ("--kernel", kernel, "--grid", 1, "--block", 32)


def outputs(result):
    return {output["name"]: output for output in result["runs"][0]["outputs"]}


class Variables(helper.TestCase):
    device = "cpu"

    def measure(self, kernel, *words, command="run", status=0):
        return self.result(command, KERNELS, *launch(kernel), "--arg", "x=in:rand:f32:32", "--arg", "y=out:f32:32",
                           "--fmad=on", "--device", self.device, *words, status=status)

    def test_each_is_measured_in_its_own_type_and_shape(self):
        result = self.measure("every_type", "--max-ulp", 1, "--save", ".", status=1)
        found = outputs(result)
        self.assertEqual({name: (output["type"], output["count"]) for name, output in found.items()},
                         {"y": ("f32", 32), "grid": ("f32", 32), "wide": ("f64", 32), "halves": ("f16", 32),
                          "brains": ("bf16", 32), "pairs": ("f32", 64), "best": ("f32", 32), "inner::y": ("f32", 32)})
        self.assertEqual([name for name, output in found.items() if output["max_ulp"] > 0.5], ["grid"])
        self.assertEqual(len(result["breaches"]), 1)
        self.assertTrue(any("cursor is written but not measured" in note for note in result["notes"]))
        x = self.load("input_x.npy")
        np.testing.assert_array_equal(self.load("fmad-on_wide.npy"), x.astype(float) / 3)
        np.testing.assert_array_equal(self.load("fmad-on_halves.npy"), x.astype(np.float16))
        self.assertEqual(self.load("fmad-on_grid.npy").shape, (2, 16))
        np.testing.assert_array_equal(self.load("exact_inner::y.npy")[0], x.astype(float) * float(np.float32(0.1)))

    def test_it_starts_from_its_symbol_or_initialiser_and_lasts_over_steps(self):
        factor = float(np.float32(1.1))
        result = self.measure("grows", "--symbol", "state=in:rand:f32:32:ones", "--steps", 3, "--max-ulp", 4, "--save", ".")
        np.testing.assert_allclose(self.load("exact_state.npy")[0], factor**3, rtol=1e-15)
        self.assertEqual([step["step"] for step in outputs(result)["state"]["steps"]], [1, 2, 3])
        self.measure("grows_primed", "--max-ulp", 1, "--save", ".")
        np.testing.assert_array_equal(self.load("exact_primed.npy")[0, :4], np.array([1, 2, 3, 0]) * factor)

    def test_a_later_launch_reads_what_an_earlier_one_left(self):
        result = self.measure("gathers", "--then", *launch("reads_state"), "--arg", "use:x", "--arg", "z=out:f32:32",
                              "--max-ulp", 1, "--save", ".")
        self.assertEqual((result["verdict"], list(outputs(result))), ("PASS", ["y", "z", "state"]))
        np.testing.assert_array_equal(self.load("fmad-on_state.npy"), self.load("input_x.npy") ** 2)

    def test_counters_flags_and_totals_that_start_at_zero_pass(self):
        result = self.measure("keeps_books", "--max-ulp", 0, "--save", ".")
        self.assertEqual((result["verdict"], result["qualifications"], result["warnings"]), ("PASS", [], []))
        self.assertEqual([self.load(f"fmad-on_{name}.npy").tolist() for name in ("calls", "histogram", "total")],
                         [[32], [16, 16, 0, 0], [8]])


class VariablesOnGpu(Variables):
    device = "gpu"

    def setUp(self):
        super().setUp()
        self.require_gpu()


class InTheEmulator(helper.TestCase):
    device, measure = "cpu", Variables.measure

    def test_explain_blames_the_line(self):
        finding = self.measure("every_type", command="explain", status=1)["findings"][0]
        self.assertEqual((finding["cause"], finding["line"]), ("cancellation", 10))

    def test_a_wrong_integer_among_floats_is_no_small_error(self):
        self.assertGreater(outputs(self.measure("picks_another_index", "--max-ulp", 99, status=1))["best"]["undecided"], 0)

    def test_locks_and_tickets_do_not_fail_a_sound_kernel(self):
        self.assertEqual(self.measure("takes_turns", "--max-ulp", 0)["verdict"], "PASS")

    def test_one_that_was_never_set_is_named_and_does_not_pass(self):
        for kernel, name in ("scales", "gain"), ("bounded", "length"), ("grows", "state"), ("reads_state", "state"):
            with self.subTest(kernel):
                self.assertEqual(self.measure(kernel, "--max-ulp", 9, status=1)["unset_symbols"], [name])
        self.assertEqual(self.measure("scales")["qualifications"], ["gain was never set"])
        self.measure("scales", command="explain", status=1)
        self.assertEqual(self.measure("scales", "--symbol", "gain=f32:0", "--max-ulp", 0)["verdict"], "PASS")

    def test_one_that_the_kernel_sets_in_part_or_too_late_is_named_too(self):
        for kernel, name in (("sets_one", "state"), ("sets_half", "state"), ("sets_half_the_indices", "order"),
                             ("sets_half_the_structs", "best"), ("delays", "state")):
            with self.subTest(kernel):
                self.assertEqual(self.measure(kernel, "--max-ulp", 9, status=1)["unset_symbols"], [name])
        self.assertEqual(self.measure("sets_half", "--steps", 2)["unset_symbols"], ["state"])

    def test_zeros_that_are_unused_or_the_start_of_totals_flags_or_a_state_pass(self):
        for kernel in "uses_only_what_it_sets", "adds_to_half", "adds_to_half_atomically", "flags_half":
            with self.subTest(kernel):
                self.assertEqual(self.measure(kernel, "--max-ulp", 0)["verdict"], "PASS")
        self.assertEqual(self.measure("delays", "--steps", 2, "--max-ulp", 1)["verdict"], "PASS")

    def test_a_constexpr_temporary_is_no_variable(self):
        self.write("k.cu", """struct Sum { float high, low; __device__ constexpr Sum(float v) : high(v), low(0) {} };
            __global__ void k(float *y) { Sum sum(1); sum = Sum(0); sum.high += *y; *y = sum.high + sum.low; }""")
        self.fpverify("run", "k.cu", "--grid", 1, "--block", 1, "--arg", "inout:rand:f32:1", "--fmad=on", "--max-ulp", 0)

    def test_a_symbol_must_cover_what_is_read(self):
        self.measure("weighs", "--symbol", "weights=in:rand:f32:3:ones", "--max-ulp", 0, status=1)
        self.measure("weighs", "--symbol", "weights=in:rand:f32:4:ones", "--max-ulp", 0)

    def test_without_debug_information_the_stores_give_the_type(self):
        text = """.version 7.0
.target sm_80
.address_size 64
.global .align 4 .b8 kept[4];
.visible .entry k(.param .f32 a) { .reg .f32 %f<3>; ld.param.f32 %f1, [a]; mul.rn.f32 %f2, %f1, %f1;
st.global.b32 [kept], %f2; ret; }"""
        words = ("run", "k.ptx", "--grid", 1, "--block", 1, "--arg", "f32:0.1", "--device", "cpu", "--max-ulp", 0.5)
        self.write("k.ptx", text)
        kept = outputs(self.result(*words))["kept"]
        self.assertEqual((kept["type"], kept["max_ulp"] > 0), ("f32", True))

    def test_an_integer_that_holds_a_float_is_measured_as_one(self):
        largest = outputs(self.measure("finds_largest", "--max-ulp", 0.5))["largest"]
        self.assertEqual((largest["type"], largest["measured"]), ("f32", 1))

    def test_the_driver_hands_a_variable_back(self):
        result = self.result("run", helper.SOURCE / "tests/gpu/kernels.cu", "--kernel", "count", "--grid", 1, "--block", 1,
                             "--arg", "out:i32:1", "--steps", 3, "--symbol", "launch_count=i32:10", "--fmad=on",
                             "--max-ulp", 0, "--save", ".", env={"LD_LIBRARY_PATH": str(helper.BUILD / "tests/gpu/.libs")})
        self.assertEqual((result["device"], self.load("fmad-on_launch_count.npy").tolist()), ("gpu", [13]))
