"""A job that needs more memory than it may have ends with a message and status 2."""
import resource
import subprocess

import helper

MIB = 1 << 20


class MemoryCap(helper.TestCase):
    def capped(self, limit, mib, *words):
        def lower():
            resource.setrlimit(limit, (mib * MIB, mib * MIB))

        def run(*arguments):
            return subprocess.run([helper.FPVERIFY, *map(str, arguments)], preexec_fn=lower, cwd=self.folder,
                                  text=True, capture_output=True, timeout=helper.TIMEOUT_SECONDS, check=False)

        if run("--version").returncode != 0:
            self.skipTest("this build cannot start under the limit, as with AddressSanitizer")
        return run(*words)

    def assert_ends(self, done, saying):
        self.assertEqual((done.returncode, done.stdout), (2, ""), done.stderr)
        self.assertIn(saying, done.stderr)

    def test_what_cannot_fit_is_refused_before_it_is_compiled(self):
        self.write("k.cu", "not even CUDA")
        for limit, name in ((resource.RLIMIT_AS, "ulimit -v"), (resource.RLIMIT_DATA, "ulimit -d")):
            done = self.capped(limit, 1024, "run", "k.cu", "--grid", 1, "--block", 1, "--arg", "out:f32:100000000")
            self.assert_ends(done, f"{name} allows 1.00 GiB")

    def test_what_turns_out_not_to_fit_ends_with_a_message(self):
        """Nothing fails to allocate under RLIMIT_RSS, which is how a control group's limit looks too."""
        self.write("k.cu", "__global__ void k(float *y) { y[blockIdx.x * 256 + threadIdx.x] *= 1.1f; }")
        words = ("run", "k.cu", "--fmad=on", "--device", "cpu", "--block", 256, "--grid")
        self.fpverify(*words, 1, "--arg", "inout:rand:f32:256")
        for limit in resource.RLIMIT_AS, resource.RLIMIT_RSS:
            done = self.capped(limit, 240, *words, 1 << 14, "--arg", f"inout:rand:f32:{1 << 22}")
            self.assert_ends(done, "memory")

    def test_a_case_of_a_suite_is_watched_too(self):
        self.write("k.cu", "__global__ void k(float *y) { y[blockIdx.x * 256 + threadIdx.x] *= 1.1f; }")
        self.write("a.suite", "[large]\ncommand = run k.cu --fmad=on --device cpu --block 256 "
                              f"--grid {1 << 14} --arg inout:rand:f32:{1 << 22}\n")
        done = self.capped(resource.RLIMIT_RSS, 240, "regress", "a.suite", "--update")
        self.assertEqual(done.returncode, 1, done.stdout)
        self.assertIn("out of memory", done.stderr)

    def test_too_many_threads_are_no_verdict(self):
        self.write("a.bin", bytes(4 << 20))
        self.assert_ends(self.capped(resource.RLIMIT_AS, 300, "compare", "a.bin:f32", "a.bin:f32", "--threads", 256),
                         "out of memory")
