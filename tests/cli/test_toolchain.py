"""What is compiled is what the user's own build would be, and compiling leaves nothing behind."""
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import helper

ONE_THREAD = ("--grid", "1", "--block", "1", "--arg", "y=out:f32:1", "--device", "cpu")


class CodeThatEachBuildSees(helper.TestCase):
    def command(self, kernel, builds):
        return "run", helper.SOURCE / "tests/compile/branches.cu", "--kernel", kernel, "--build", builds, *ONE_THREAD

    def exact(self, kernel, builds):
        self.fpverify(*self.command(kernel, builds), "--max-ulp", 0.5, "--save", ".")
        return self.load("exact_y.npy").sum()

    def test_a_build_is_measured_against_its_own_code(self):
        self.assertEqual(self.exact("debug_adds", "fmad-on"), 1)
        self.assertEqual(self.exact("debug_adds", "debug"), 2)
        self.assertEqual(self.exact("by_arch", "old=-arch=sm_80"), 800)
        self.assertEqual(self.exact("by_sign", "unsigned=-Xcudafe --unsigned_chars"), 200)

    def test_builds_may_see_different_code_that_computes_the_same(self):
        self.assertAlmostEqual(self.exact("debug_talks", "debug,fmad-on,old=-arch=sm_80"), 0.3)

    def test_builds_that_compute_different_things_are_refused(self):
        self.refused(*self.command("debug_adds", "debug,fmad-on"), saying="fmad-on and debug see different code")

    def test_each_architecture_is_measured_against_its_own_code(self):
        result = self.result(*self.command("by_arch", "fmad-on,old=-arch=sm_80,debug"), "--max-ulp", 0, "--save", ".")
        self.assertEqual([(run["build"], run["outputs"][0]["max_ulp"]) for run in result["runs"]],
                         [("fmad-on", 0), ("debug", 0), ("old", 0)])
        self.assertEqual([(pair["second"], pair["differing"]) for pair in result["differences"]], [("debug", 0), ("old", 1)])
        self.assertEqual((result["arch"], self.load("exact_y.npy").sum(), self.load("exact-sm_80_y.npy").sum()),
                         ("sm_90, sm_80", 900, 800))

    def test_architectures_with_their_own_results_are_not_ranked_and_one_has_the_lines(self):
        _, *words = self.command("by_arch", "old=-arch=sm_80,fmad-on")
        text = self.fpverify("explain", *words, "--lines").stdout
        self.assertEqual([line for line in text.splitlines() if "figures for each line" in line],
                         ["note: The figures for each line are those of old."])
        self.assertIn("not ranked", text)
        self.assertNotRegex(text, "closer|sound")

    def test_an_architecture_that_writes_less_is_reported(self):
        result = self.result(*self.command("old_does_nothing", "old=-arch=sm_80,fmad-on"), status=1)
        self.assertEqual([(finding["cause"], finding["build"]) for finding in result["findings"]], [("unwritten", "old")])
        self.assertEqual([(pair["count"], pair["differing"]) for pair in result["differences"]], [(1, 1)])
        self.assertEqual(result["qualifications"], ["nothing of output y was measured in old"])
        self.assertRegex(result["warnings"][0], r"wrote to none.*\(old\)$")

    def test_a_race_in_one_architecture_is_as_it_would_be_alone(self):
        def outcome(builds):
            result = self.result("run", helper.SOURCE / "tests/compile/branches.cu", "--kernel", "old_races", "--grid", 1,
                                 "--block", 64, "--arg", "out:f32:64", "--device", "cpu", "--build", builds, status=1)
            return ([finding["message"] for finding in result["findings"]],
                    {run["build"]: run["outputs"][0]["undecided"] for run in result["runs"]})
        messages, _ = outcome("old=-arch=sm_80")
        for builds in "old=-arch=sm_80,fmad-on", "fmad-on,old=-arch=sm_80":
            self.assertEqual(outcome(builds), (messages, {"old": 64, "fmad-on": 0}))

    def test_a_fault_in_the_code_of_one_build_fails(self):
        result = self.result(*self.command("debug_overruns", "fmad-on,debug"), status=1)
        self.assertEqual([finding["cause"] for finding in result["findings"]], ["out-of-bounds"])


class Cache(helper.TestCase):
    """`list` prints the names of kernels, which here tell what the preprocessor saw."""

    def setUp(self):
        super().setUp()
        self.env = {"FPVERIFY_CACHE": str(self.folder / "cache")}

    def sees(self, name, *words, **how):
        self.assertEqual(self.fpverify("list", self.folder / "k.cu", *words, env=self.env, **how).stdout, f"{name}()\n")

    def test_macros_come_in_the_order_given(self):
        self.write("k.cu", "#if defined M1 || !defined M2 || M3 != 2 || M4 != 2\n#error order\n#endif\n"
                           "template <class, class> struct Pair {};\nITEM list[] = INIT;\nPAIR pair;\n"
                           "static_assert(sizeof list == 16 && SUM(1, 2) == 3);\n__global__ void seen() {}\n")
        self.sees("seen", "-D", "M1", "--nvcc-flag", "'-UM1' -UM2 -DM3=1", "-D", "M2", "-D", "M3=2", "-D", "M4=1",
                  "--nvcc-flag=-DM4=2", "-D", "SUM(a,b)=a+b", "-D", "PAIR=Pair<int,int>", "-D", "INIT={1,2}",
                  "--nvcc-flag=-DITEM=long long")

    def test_a_header_that_appears_is_seen(self):
        self.write("k.cu", '#include "sub/a.h"\n__global__ void NAME() {}')
        self.write("sub/a.h", '#define MY_HAS_INCLUDE(x) __has_include(x)\n'
                              '#if MY_HAS_INCLUDE(<x/opt.h>)\n#define NAME optional\n#else\n#include "n.h"\n#endif')
        self.write("late/n.h", "#define NAME late")
        words = "-I", "early", "-I", "late"
        self.sees("late", *words)
        self.assertTrue(any(b"late/n.h" in entry.read_bytes() for entry in (self.folder / "cache").iterdir()))
        self.write("sub/n.h", "#define NAME beside")
        self.sees("beside", *words)
        self.write("early/x/opt.h", "")
        self.sees("optional", *words)

    def test_a_header_that_a_macro_asks_for_is_seen(self):
        for asks in "#define TEXT(x) #x\n#if __has_include(TEXT(opt.h))", '#define HAS __has_include\n#if HAS("opt.h")':
            self.write("k.cu", asks + "\n__global__ void yes() {}\n#else\n__global__ void no() {}\n#endif")
            self.sees("no")
            header = self.write("opt.h", "")
            self.sees("yes")
            header.unlink()

    def test_the_environment_and_the_working_folder_count(self):
        self.write("k.cu", "#include <n.h>\n__global__ void NAME() {}")
        for name in "one", "two":
            self.write(f"{name}/n.h", f"#define NAME {name}")
        self.env["CPATH"] = "."
        for name in "one", "two":
            self.sees(name, cwd=self.folder / name)
        self.env["CPATH"], self.env["CPLUS_INCLUDE_PATH"] = "", str(self.folder / "link")
        for name in "one", "two":
            (self.folder / "link").unlink(missing_ok=True)
            (self.folder / "link").symlink_to(name)
            self.sees(name)

    def test_another_host_compiler_is_seen(self):
        self.write("k.cu", "__global__ void NAME() {}")
        self.env["PATH"] = f"{self.folder}/bin:{os.environ['PATH']}"
        for name in "one", "two":
            self.write("bin/gcc", f'#!/bin/sh\nexec {shutil.which("gcc")} -DNAME={name} "$@"').chmod(0o755)
            self.sees(name)

    def test_a_header_that_changes_while_nvcc_runs_is_not_trusted(self):
        self.write("k.cu", '#include "n.h"\n__global__ void NAME() {}')
        self.write("n.h", "#define NAME old")
        editor = self.write("editor", f"""#!/bin/sh
            {shutil.which("nvcc")} "$@" && case $1 in -ptx) echo '#define NAME new_' >n.h;; esac""")
        editor.chmod(0o755)
        self.env["FPVERIFY_NVCC"] = str(editor)
        self.sees("old")
        self.sees("new_")


class StandInCompiler(helper.TestCase):
    def compiler(self, version, work):
        path = self.write("nvcc", f'#!/bin/sh\n[ "$1" = --version ] && echo "release, V{version}" && exit\n{work}')
        path.chmod(0o755)
        (self.folder / "tmp").mkdir(exist_ok=True)
        self.write("k.cu", "")
        return {"FPVERIFY_NVCC": str(path), "FPVERIFY_CACHE": str(self.folder / "cache"),
                "TMPDIR": str(self.folder / "tmp")}

    def wait_until(self, holds, what):
        deadline = time.monotonic() + helper.TIMEOUT_SECONDS / 10
        while not holds():
            self.assertLess(time.monotonic(), deadline, what)
            time.sleep(0.01)

    def test_an_old_or_crashing_toolkit_is_named(self):
        self.refused("list", "k.cu", env=self.compiler("11.8.89", ""), status=3, saying="the oldest that works is 12.0")
        self.write("k.ptx", ".version 8.0\n.target sm_80\n.address_size 64\n.entry k(.param .u64 y) { ret; }")
        self.refused("run", "k.ptx", *ONE_THREAD, env=self.compiler("12.0.76", "echo Segmentation fault; exit 139"),
                     status=3, saying="CUDA 12.1 or later")

    def test_nothing_outlives_a_signal(self):
        env = os.environ | self.compiler("13.0.88", "trap '' TERM; touch $TMPDIR/tmpxft; sleep 600 & echo $! >pid; wait")
        pid = self.folder / "pid"

        def is_running():
            try:
                return Path(f"/proc/{pid.read_text().strip()}/cmdline").read_bytes() != b""
            except OSError:
                return False

        for number, send in (signal.SIGINT, os.killpg), (signal.SIGTERM, os.kill), (signal.SIGKILL, os.killpg):
            pid.write_text("")
            with subprocess.Popen([helper.FPVERIFY, "list", "k.cu"], cwd=self.folder, env=env, start_new_session=True,
                                  preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
                self.wait_until(lambda: pid.read_text() and is_running(), "the compiler did not start")
                send(process.pid, number)
            self.wait_until(lambda: not is_running() and not os.listdir(self.folder / "tmp"), f"left by {number.name}")
        self.assertEqual({path.suffix for path in (self.folder / "cache").iterdir()}, {".fpv"})
