"""A kernel's printf, malloc and alloca."""
import json
import subprocess

import helper
import numpy as np

KERNELS = helper.SOURCE / "tests/cli/services.cu"
LINES = helper.labels(KERNELS)
NONE, OVERRUN, UNSET, AFTER_FREE, TWICE, INSIDE, RACE, FREE_TOO_SOON, ADDRESS, LEAK = range(10)


class Services(helper.TestCase):
    def launch(self, kernel: str, grid: int, block: int, *specs: str, status: int = 0, command: str = "run",
               device: str = "cpu") -> subprocess.CompletedProcess:
        arguments = (word for spec in specs for word in ("--arg", spec))
        return self.fpverify(command, KERNELS, "--kernel", kernel, "--grid", grid, "--block", block, "--fmad=on",
                             "--device", device, *arguments, "--save", "saved", "--json", "-", status=status)

    def shares(self, mistake: int, status: int = 0) -> dict:
        return json.loads(self.launch("shares", 3, 64, "out:f32:192", f"i32:{mistake}", status=status).stdout)

    def test_printf_formats_and_counts_as_cuda_does(self) -> None:
        done = self.launch("formats", 1, 1, "in:rand:f32:1:constant(1.5)", "n=out:i32:4")
        self.assertEqual(done.stderr, "plain, 100%\n-1     2 ff | 1099511627776 4464 z text ab (null)\n"
                                      "+1.500 1.500000e+00 1.5 0x1.8p+0    7 (nil)\n")
        self.assertEqual(list(self.load("saved/fmad-on_n.npy")), [0, 9, 7, -1])
        self.assertEqual(json.loads(done.stdout)["warnings"], [])

    def check_chatter(self, device: str) -> None:
        done = self.launch("chatters", 40, 50, "in:rand:f32:2000:iota", "out:f32:2000", command="explain", device=device)
        self.assertEqual(done.stderr, "".join(f"{i}: {i / 3:.1f}\n" for i in range(2000)))
        result = json.loads(done.stdout)
        self.assertEqual((result["runs"][0]["outputs"][0]["undecided"], result["device"] == "cpu"), (0, device == "cpu"))

    def test_text_comes_once_and_in_order_and_decides_nothing(self) -> None:
        self.check_chatter("cpu")

    def test_printf_reads_are_checked(self) -> None:
        done = self.launch("prints_badly", 1, 1, "in:rand:i8:3:constant(65)", "out:f32:1", status=1)
        result = json.loads(done.stdout)
        self.assertEqual(done.stderr, "AAA 4\n")
        self.assertEqual([(f["cause"], f["line"]) for f in result["findings"]], [("out-of-bounds", LINES["unended"])])
        self.assertIn("a GPU prints garbage", result["warnings"][0])

    def test_text_has_a_limit_and_survives_an_assert(self) -> None:
        done = self.launch("last_words", 1, 1, "out:f32:1", "i32:1025")
        self.assertEqual(len(done.stderr), 1 << 20)
        self.assertIn("first 1 MiB", " ".join(json.loads(done.stdout)["notes"]))
        stopped = self.launch("last_words", 1, 1, "out:f32:1", "i32:1", status=3)
        self.assertRegex(stopped.stderr, r"^ {1022}0\n.*failed assert")

    def check_lists(self, device: str) -> None:
        done = self.launch("lists", 2, 40, "in:rand:f32:80:iota", "v=out:f32:80", "i32:4", device=device)
        result = json.loads(done.stdout)
        self.assertEqual((result["findings"], result["warnings"], result["runs"][0]["bit_exact"]), ([], [], True))
        self.assertEqual(result["device"] == "cpu", device == "cpu")
        x = np.arange(80, dtype=np.float32)
        np.testing.assert_allclose(self.load("saved/exact_v.npy")[0], np.arange(80) * (37 / 60), rtol=1e-15)
        np.testing.assert_array_equal(self.load("saved/fmad-on_v.npy"), x / 6 + x / 5 + x / 4)

    def test_real_values_pass_through_the_heap(self) -> None:
        self.check_lists("cpu")

    def test_faults_in_the_heap_are_found(self) -> None:
        self.assertEqual(self.shares(NONE)["findings"], [])
        for mistake, cause, label, words in [(OVERRUN, "out-of-bounds", "read", "which has 256 bytes"),
                                             (UNSET, "uninitialised", "read", "byte 20 of"),
                                             (AFTER_FREE, "out-of-bounds", "late", f"freed at line {LINES['freed']}"),
                                             (RACE, "race", "written", f"malloc gave at line {LINES['allotted']}"),
                                             (FREE_TOO_SOON, "race", "freed", "frees")]:
            (finding,) = self.shares(mistake, status=1)["findings"]
            self.assertEqual((finding["cause"], finding["line"]), (cause, LINES[label]))
            self.assertIn(words, json.dumps(finding))
        for mistake, words in (TWICE, "a double free"), (INSIDE, "malloc did not return"):
            self.assertIn(words, self.launch("shares", 1, 64, "out:f32:64", f"i32:{mistake}", status=3).stderr)
        self.assertIn("not all freed", self.shares(LEAK)["warnings"][0])

    def test_an_address_is_not_a_gpus(self) -> None:
        self.assertEqual([self.shares(mistake)["runs"][0]["bit_exact"] for mistake in (NONE, ADDRESS)], [True, False])

    def test_the_heap_has_a_limit_and_is_used_again(self) -> None:
        # The threads, the size, how often, whether it is kept; the calls that succeed, and whether a GPU's would.
        for threads, size, times, keeps, found, is_certain in [(1, 9 << 20, 1, 1, 0, True), (1, 1 << 20, 9, 1, 7, False),
                                                               (1, 1 << 18, 100, 0, 100, True),
                                                               (64, 1 << 16, 1, 0, 1, False)]:
            done = self.launch("asks", 1, threads, f"n=out:f32:{threads}", f"u32:{size}", f"i32:{times}", f"i32:{keeps}")
            run = json.loads(done.stdout)["runs"][0]
            self.assertEqual((self.load("saved/fmad-on_n.npy")[0], run["bit_exact"]), (found, is_certain))

    def test_alloca_has_bounds_and_a_limit(self) -> None:
        def reverse(count: int, first: int, status: int) -> subprocess.CompletedProcess:
            return self.launch("reverses", 1, 8, "in:rand:f32:300:iota", "v=out:f32:8", f"i32:{count}", f"i32:{first}",
                               status=status)

        reverse(8, 7, 0)
        np.testing.assert_allclose(self.load("saved/exact_v.npy")[0], np.arange(7, -1, -1) / 3, rtol=1e-15)
        finding = json.loads(reverse(8, 8, 1).stdout)["findings"][0]
        self.assertEqual((finding["cause"], finding["line"]), ("out-of-bounds", LINES["stacked"]))
        self.assertIn("past the stack", reverse(300, 7, 3).stderr)

    def test_on_a_gpu(self) -> None:
        self.require_gpu()
        self.check_chatter("gpu")
        self.check_lists("gpu")
        self.launch("formats", 1, 1, "in:rand:f32:1:ones", "n=out:i32:4", device="gpu")
        self.assertEqual(list(self.load("saved/fmad-on_n.npy")), [0, 9, 7, -1])
