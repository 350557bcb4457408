"""The command line with a GPU, which tests/gpu/mock_driver.c plays."""
import helper

KERNELS = helper.SOURCE / "tests/gpu/kernels.cu"
MOCK = {"LD_LIBRARY_PATH": str(helper.BUILD / "tests/gpu/.libs")}
SCALE = ("run", KERNELS, "--kernel", "scale", "--grid", "1", "--block", "4", "--arg", "in:x.txt:i32",
         "--arg", "out:i32:4", "--symbol", "factor=i32:3", "--fmad=on")


class MockedGpu(helper.TestCase):
    def setUp(self):
        super().setUp()
        self.write("x.txt", "1 2 3 4")

    def test_a_gpu_is_taken_if_there_is_one(self):
        done = self.fpverify(*SCALE, "--save", ".", env=MOCK)
        self.assertIn("Mock GPU", done.stdout)
        self.assertRegex(done.stdout, r"250(\.0*)? .s")
        self.assertEqual(self.load("fmad-on_1.npy").tolist(), [3, 6, 9, 12])

    def test_a_failed_call_prints_no_time(self):
        self.refused(*SCALE, "--device", "gpu", env=MOCK | {"MOCK_CUDA_FAIL_AT": "25"},
                     saying="mock failure", status=3)

    def test_a_missing_gpu_is_named(self):
        self.refused(*SCALE, "--device", "gpu:1", env=MOCK, saying="no GPU 1", status=3)

    def test_a_kernel_that_prints_leaves_json_alone(self):
        result = self.result("run", KERNELS, "--kernel", "chatter", "--grid", 1, "--block", 4, "--arg", "out:i32:4",
                             "--fmad=on", env=MOCK)
        self.assertEqual(result["device"], "gpu")

    def test_an_overrun_that_only_the_gpu_makes_is_a_finding(self):
        self.write("k.cu", 'extern "C" __global__ void store(int *out, long long index) { out[0] = 7; }')
        words = "run", "k.cu", "--grid", 1, "--block", 1, "--arg", "y=inout:rand:i32:4:constant(7)", "--fmad=on", "--arg"
        self.fpverify(*words, "i64:3", env=MOCK)
        finding, = self.result(*words, "i64:4", env=MOCK, status=1)["findings"]
        self.assertEqual(finding["cause"], "out-of-bounds")
        self.assertIn("past the end of buffer y", finding["message"])

    def write_ptx(self, target: str) -> tuple[str, ...]:
        self.write("k.ptx", f"""// .target sm_120a
            .version 8.0\n.target {target}\n.address_size 64
            .visible .entry count(.param .u64 out) {{ .reg .b64 %p; ld.param.u64 %p, [out]; st.u32 [%p], 1; ret; }}""")
        return "run", "k.ptx", "--grid", "1", "--block", "1", "--arg", "out:i32:1", "--fmad=on"

    def test_ptx_is_built_for_its_own_target_or_the_gpus(self):
        for target, built_for in ("sm_90a", "sm_90a"), ("sm_80", "sm_90"):
            result = self.result(*self.write_ptx(target), env=MOCK)
            self.assertEqual((result["device"], result["runs"][0]["flags"].split()[0]),
                             ("gpu", f"-arch={built_for}"))

    def test_what_the_gpu_cannot_run_is_emulated(self):
        for gpu, target, words, reason in (
                (86, "sm_90", (), "cannot run sm_90"),
                (86, "sm_80", ("--nvcc-flag=-arch=sm_90",), "cannot run sm_90"),
                (90, "sm_80", ("--build", "old=-arch=sm_80"), "cannot run sm_80"),
                (87, "sm_80", ("--arch", "sm_80"), "cannot run sm_80"),
                (100, "sm_90a", (), "cannot run sm_90a"),
                (35, "sm_30", (), "this nvcc cannot build for")):
            with self.subTest(gpu=gpu, target=target, words=words):
                command, env = (*self.write_ptx(target), *words), MOCK | {"MOCK_CUDA_TARGET": str(gpu)}
                result = self.result(*command, env=env)
                self.assertEqual(result["device"], "cpu")
                self.assertIn(reason, " ".join(result["notes"]))
                self.refused(*command, "--device", "gpu", env=env, saying=reason)

    def test_tensor_cores_need_sm_80(self):
        command = "matmul", "--variant", "tensor", "--size", 16, "--fmad=on"
        self.assertEqual(self.result(*command, env=MOCK | {"MOCK_CUDA_TARGET": "75"})["device"], "cpu")
        self.refused(*command, "--arch", "sm_75", "--device", "cpu", saying="needs sm_80 or later")

    def test_relocatable_code_is_linked(self):
        self.assertEqual(self.result(*SCALE, "--nvcc-flag=-dc", "--max-ulp", 0, env=MOCK)["device"], "gpu")
