"""No command loses a file, and none leaves a report that is not its own."""
import json
import os
import signal
import subprocess
import time
from xml.etree import ElementTree

import helper
import numpy as np

KERNEL = """
#include "gain.h"
struct Pair { const float *x; float *y; };
__constant__ float taps[2];
__global__ void scale(Pair p) { p.y[threadIdx.x] = GAIN * p.x[threadIdx.x] + taps[0]; }
"""
RUN = "run k.cu --fmad=on --device cpu --grid 1 --block 2 --arg {x=in:x.csv:f32:2,y=out:f32:2} --symbol taps=in:t.csv:f32"
COMPARE = ("compare", "x.csv:f32", "x.csv", "--max-ulp", 1)
REPORTS = ("--json", "r.json", "--junit", "r.xml", "--markdown", "r.md")


class Files(helper.TestCase):
    def setUp(self):
        super().setUp()
        self.write("x.csv", "1.5\n2.5\n")
        self.write("t.csv", "0.5\n4.5\n")
        self.write("a.suite", "[a]\ncommand = compare x.csv:f32 x.csv\n")

    def contents(self):
        return {path: path.read_bytes() for path in self.folder.rglob("*") if path.is_file()}

    def changes_nothing(self, *words, saying="cannot write"):
        before = self.contents()
        self.refused(*words, saying=saying)
        self.assertEqual(self.contents(), before)

    def present(self, *names):
        return [name for name in names if (self.folder / name).exists()]

    def start(self, *words):
        process = subprocess.Popen([helper.FPVERIFY, *words], cwd=self.folder, stdout=subprocess.DEVNULL,
                                   preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        return process


class Inputs(Files):
    def test_an_array_is_kept_under_any_name(self):
        np.savez(self.folder / "all.npz", x=[1.5, 2.5])
        os.symlink("x.csv", self.folder / "soft.csv")
        os.link(self.folder / "x.csv", self.folder / "hard.csv")
        os.symlink(".", self.folder / "here")
        for output in "x.csv", "soft.csv", "hard.csv", "here/./x.csv", self.folder / "x.csv":
            self.changes_nothing("compare", "t.csv", "x.csv:f32:2", "--json", "new.json", "--plot", output)
        self.changes_nothing("compare", "all.npz:x", "x.csv", "--json", "all.npz")
        self.changes_nothing("matmul", "--a", "x.csv:2x1", "--b", "t.csv:1x2", "--device", "cpu", "--json", "t.csv")

    def test_all_that_a_run_reads_is_kept(self):
        self.write("k.cu", KERNEL)
        self.write("gain.h", "#define GAIN 3\n")
        self.write("job/args", RUN.replace("t.csv", "input_x.npy"))
        self.write("job/input_x.npy", np.array([0.1, 0.2]))
        for output in "gain.h", "k.cu", "x.csv", "job/args", "job/input_x.npy":
            self.changes_nothing("--args", "job/args", "--save", "saved", "--json", output)
        self.changes_nothing("--args", "job/args", "--save", "job", "--json", "new.json")
        self.changes_nothing("--args", "job/args", "--save", ".", "--json", "exact_y.npy", saying="cannot both write")

        np.savez(self.folder / "job/all.npz", x=[1.5, 2.5], t=[0.5, 4.5])
        self.write("job/args", RUN.replace("x.csv", "all.npz:x").replace("t.csv", "all.npz:t"))
        self.changes_nothing("--args", "job/args", "--json", "job/all.npz")
        self.assertEqual(self.result("--args", "job/args")["input_hash"], self.result(*RUN.split())["input_hash"])

        self.write("k.suite", f"[k]\ncommand = {RUN}\n")
        self.changes_nothing("regress", "k.suite", "--update", "--junit", "gain.h")
        self.fpverify("regress", "k.suite", "--shard", "1/1", "--json", "1.json")
        files = json.loads((self.folder / "1.json").read_text())["cases"][0]["files"]
        self.assertEqual(sorted(file["path"] for file in files), ["gain.h", "k.cu", "t.csv", "x.csv"])
        self.write("gain.h", "#define GAIN 4\n")
        self.changes_nothing("regress", "k.suite", "--update", "--merge", "1.json", saying="read gain.h, which differs")

    def test_two_outputs_are_not_one_file(self):
        os.symlink("new.svg", self.folder / "link.svg")
        self.changes_nothing(*COMPARE, "--json", "new.svg", "--plot", "link.svg", saying="cannot both write")
        self.changes_nothing("regress", "a.suite", "--update", "--json", "a.baseline.json", saying="cannot both write")
        self.changes_nothing("regress", "a.suite", "--update", "--junit", "h", "--history", "h", saying="cannot both write")
        self.fpverify("regress", "a.suite", "--update", "--junit", "/dev/null", "--markdown", "/dev/null")

    def test_no_report_replaces_a_baseline_or_a_history(self):
        self.fpverify("regress", "a.suite", "--update", "--history", "h.txt")
        for kept in "a.baseline.json", "h.txt":
            self.changes_nothing(*COMPARE, "--json", kept)
            self.changes_nothing("regress", "a.suite", "--markdown", kept)
        self.changes_nothing("report", "h.txt", "-o", "h.txt")

    def test_the_cases_of_a_suite_spare_each_other(self):
        self.write("b.args", "t.csv t.csv")
        reads = "[reads]\ncommand = compare --args b.args\n"
        self.write("a.suite", "[writes]\ncommand = compare x.csv x.csv\nplot = t.csv\n" + reads)
        self.changes_nothing("regress", "a.suite", "--update", saying="it is an input of the case 'reads'")
        self.write("a.suite", "[writes]\ncommand = compare x.csv x.csv --json a.suite\n")
        self.changes_nothing("regress", "a.suite", "--update")
        self.write("a.suite", "[writes]\ncommand = compare x.csv x.csv --json r.json\natol = 1;2\n")
        self.changes_nothing("regress", "a.suite", "--update", saying="cannot both write")
        self.write("a.suite", "[skipped]\ncommand = compare x.csv:f32 x.csv\n" + reads)
        self.changes_nothing("regress", "a.suite", "--update", "--filter", "reads", "--json", "x.csv")

    def test_the_files_of_a_case_that_never_opens_them_are_kept(self):
        self.write("k.cu", KERNEL)
        self.write("gain.h", "#define GAIN 3\n")
        other = "[other]\ncommand = compare x.csv x.csv\n"
        self.write("a.suite", f"[kernel]\ncommand = {RUN}\n{other}")
        self.fpverify("regress", "a.suite", "--shard", "2/2", "--json", "2.json")
        for part in ("--filter", "other", "--update"), ("--shard", "2/2"), ("--merge", "2.json", "--update"):
            self.changes_nothing(
                "regress", "a.suite", *part, "--json", "gain.h", saying="the case 'kernel', which is left out"
            )
        self.write("a.suite", f"[kernel]\ncommand = {RUN} --arg in:absent.npy\n{other}")
        self.changes_nothing("regress", "a.suite", "--update", "--junit", "gain.h")

        self.write("a.suite", f"[kernel]\ncommand = {RUN}\n{other}plot = p.csv\n")
        for _ in range(2):
            self.fpverify(
                "regress", "a.suite", "--update", "--filter", "other", "--history", "h", "--plot", "t.svg", *REPORTS
            )
        os.symlink("p.csv", self.folder / "n=1,2:3.csv")
        self.write("job/args", "--arg {x=in:../n=1,2:3.csv:f32,i32:1}")
        self.write("a.suite", f"[kernel]\ncommand = run k.cu --args job/args\n{other}plot = p.csv\n")
        self.changes_nothing("regress", "a.suite", "--filter", "other", saying="a file of the case 'kernel'")

    def test_a_change_to_any_file_of_a_case_is_named(self):
        def changes(status=0):
            return self.result("regress", "k.suite", status=status)["cases"][0]["changes"]

        self.write("k.cu", KERNEL)
        self.write("gain.h", "#define GAIN 3\n")
        self.write("k.suite", f"[k]\ncommand = {RUN}\n")
        self.fpverify("regress", "k.suite", "--update")
        stored = json.loads((self.folder / "k.baseline.json").read_text())
        del stored["cases"][0]["files_hash"], stored["cases"][0]["answers"]
        self.write("older.json", json.dumps(stored))
        older = ("regress", "k.suite", "--baseline", "older.json")
        self.assertEqual((changes(), self.result(*older)["cases"][0]["changes"]), ([], []))
        self.write("gain.h", "#define GAIN 4\n")
        self.assertEqual(changes(status=1), ["a header or another file that it reads"])
        self.assertRegex(self.fpverify(*older).stdout, "what changed +perhaps a header")

    def test_a_case_writes_beside_its_suite(self):
        self.write("s/a.suite", "[a]\ncommand = compare ../x.csv ../x.csv --json r.json\n")
        self.fpverify("regress", "s/a.suite", "--update")
        self.assertTrue(json.loads((self.folder / "s/r.json").read_text())["passed"])
        self.refused("regress", "s/a.suite", "--baseline", "absent.json", saying="--update")
        self.assertEqual(self.present("s/r.json"), [])


class OlderReports(Files):
    def test_a_run_that_fails_leaves_none(self):
        for failing in (
            ("compare", "absent.csv", "x.csv"),
            (*COMPARE, "--max-upl", 1),
            ("compar", "x.csv", "x.csv"),
            ("compare",),
        ):
            self.fpverify(*COMPARE, "--json", "r.json")
            self.fpverify(*failing, "--json", "r.json", status=2)
            self.assertEqual(self.present("r.json"), [])
        self.fpverify(*COMPARE, "--json", "r.json")
        self.fpverify("zero", "--json", "r.json", env={"FPVERIFY_NVCC": "absent"}, status=3)
        self.assertEqual(self.present("r.json"), [])

    def test_nor_does_a_suite_or_a_page(self):
        pages = ("p.html", "p.md", "p.txt")
        options = [word for page in pages for word in ("-o", page)]
        self.fpverify(*COMPARE, "--json", "one.json")
        self.fpverify("regress", "a.suite", "--update", "--history", "h.jsonl", *REPORTS)
        for stored in ["one.json"], ["one.json", "one.json"], ["r.json"], ["h.jsonl"]:
            self.fpverify("report", *stored, *options)
            self.fpverify("report", "absent.json", *options, status=2)
            self.assertEqual(self.present(*pages), [], stored)
        self.fpverify("regress", "absent.suite", "--history", "h.jsonl", *REPORTS, status=2)
        self.assertEqual(self.present("h.jsonl", *REPORTS[1::2]), ["h.jsonl"])

    def test_a_mistake_removes_nothing_else(self):
        self.fpverify(*COMPARE, "--json", "one.json")
        self.fpverify("regress", "a.suite", "--update", "--json", "1.json")
        self.write("own.json", '{"kind": "result", "passed": true}')
        self.write("notes.md", "# Notes\n\nIt said:\n\n**PASS:** fine\n")
        for words in (
            ("compare", "absent", "x.csv:f32", "--json", "x.csv"),
            ("compare", "--json", "own.json"),
            ("report", "--json", "one.json"),
            ("reprot", "--json", "one.json"),
            ("report", "absent", "-o", "notes.md"),
            ("regress", "a.suite", "--merge", "absent", "1.json", "--json", "1.json"),
        ):
            self.changes_nothing(*words, saying="fpverify: ")

    def test_the_new_one_has_the_link_and_the_mode_of_the_old(self):
        self.fpverify(*COMPARE, "--json", "target.json")
        (self.folder / "target.json").chmod(0o600)
        os.symlink("target.json", self.folder / "link.json")
        self.fpverify(*COMPARE, "--json", "link.json")
        self.assertTrue((self.folder / "link.json").is_symlink())
        self.assertEqual((self.folder / "target.json").stat().st_mode & 0o777, 0o600)

    def test_an_interrupted_suite_leaves_no_report_and_no_process(self):
        for ending in signal.SIGINT, signal.SIGKILL:
            self.write("a.suite", "[a]\ncommand = compare x.csv x.csv\n")
            self.fpverify("regress", "a.suite", "--update", *REPORTS)
            self.write("a.suite", "[a]\ncommand = compare --args pipe\n")
            os.mkfifo(self.folder / "pipe")
            process = self.start("regress", "a.suite", *REPORTS)
            with open(self.folder / "pipe", "wb", buffering=0) as pipe, self.assertRaises(BrokenPipeError):
                process.send_signal(ending)
                process.wait()
                for _ in range(helper.TIMEOUT_SECONDS * 10):
                    pipe.write(b" ")
                    time.sleep(0.1)
            (self.folder / "pipe").unlink()
            self.assertEqual(sorted(os.listdir(self.folder)), ["a.baseline.json", "a.suite", "t.csv", "x.csv"])


class Suites(Files):
    def test_writers_at_one_time_lose_nothing(self):
        names = [f"case{letter}" for letter in "abcdefgh"]
        self.write("a.suite", "".join(f"[{name}]\ncommand = compare x.csv x.csv\n" for name in names))
        for earlier in 0, 8:
            writers = [
                self.start("regress", "a.suite", "--update", "--filter", name, "--history", "h.jsonl") for name in names
            ]
            self.assertEqual([writer.wait() for writer in writers], [0] * 8)
            stored = json.loads((self.folder / "a.baseline.json").read_text())["cases"]
            self.assertEqual([case["name"] for case in stored], names)
            self.assertEqual(len((self.folder / "h.jsonl").read_text().splitlines()), earlier + 8)
            self.write("a.baseline.json", '{"format": 1, "cases": []}')

    def test_without_a_baseline_only_a_shard_runs(self):
        self.changes_nothing("regress", "a.suite", saying="--update")
        self.assertIn("MEASURED: 1 new", self.fpverify("regress", "a.suite", "--shard", "1/1", "--json", "1.json").stdout)
        self.changes_nothing("regress", "a.suite", "--merge", "1.json", saying="--update")

    def test_a_shard_of_other_data_is_refused(self):
        suite = "[a]\ncommand = compare --args a.args\n"
        for name, text in ("a.suite", suite), ("a.args", "x.csv ../t.csv"), ("x.csv", "0.5\n4.5\n"):
            self.write(f"one/{name}", text)
            self.write(f"two/{name}", text)
        self.fpverify("regress", "one/a.suite", "--shard", "1/1", "--device", "cpu", "--json", "1.json")
        merge = ("regress", "two/a.suite", "--update", "--merge", "1.json")
        self.fpverify(*merge, "--device", "cpu")
        self.changes_nothing(*merge, "--device", "gpu", saying="not run with --device gpu")
        self.write("two/b.suite", suite)
        self.changes_nothing("regress", "two/b.suite", *merge[2:], saying="a run of a.suite")
        for name, text, saying in (("x.csv", "0.5\n4.25\n", "read x.csv"), ("a.args", "x.csv x.csv", "read a.args"),
                                   ("a.suite", suite + "atol = 1\n", "another command"),
                                   ("a.suite", suite.replace("[a]", "[b]"), "not in the suite")):
            self.write(f"two/{name}", text)
            self.changes_nothing(*merge, saying=saying)

    def test_the_stricter_of_two_limits_holds(self):
        self.write("loose", "--atol 9")
        for words in ("--atol", 0.1, "--atol", 9), ("--atol", 0.1, "--args", "loose"), ("--args", "loose", "--atol", 0.1):
            self.assertEqual(self.result("compare", "x.csv", "t.csv", *words, status=1)["limits"], {"atol": 0.1})
        self.write("a.suite", "[a]\ncommand = compare x.csv t.csv --atol 0.1\natol = 9\n")
        self.assertIn("outside --atol", self.fpverify("regress", "a.suite", "--update", status=1).stdout)

    def test_every_form_shows_what_the_command_would(self):
        self.write("nan.csv", "nan\n2.5\n")
        self.write("a.suite", "[a]\ncommand = compare nan.csv nan.csv\n")
        own = self.result("compare", "nan.csv", "nan.csv")
        self.fpverify("regress", "a.suite", "--update")
        printed = self.fpverify("regress", "a.suite", "--history", "h.jsonl", *REPORTS).stdout
        self.assertIn("MEASURED: the latest run", self.fpverify("report", "h.jsonl").stdout)
        self.fpverify("report", "r.json", "-o", "r.html")
        junit = ElementTree.parse(self.folder / "r.xml").find(".//system-out").text
        self.assertEqual((len(own["warnings"]), len(own["qualifications"])), (2, 1))
        for text in printed, junit, *((self.folder / name).read_text() for name in ("r.md", "r.html", "r.json")):
            for remark in own["warnings"] + own["qualifications"]:
                self.assertIn(remark, " ".join(text.split()))
        self.assertIn("MEASURED: 1 same bits; a: 1 NaN came from the inputs.", printed)
        self.assertNotIn("ULPs", (self.folder / "a.baseline.json").read_text())

    def test_a_baseline_excuses_no_failure_and_shows_no_zero_for_it(self):
        self.write("nan.csv", "nan\nnan\n")
        self.write("a.suite", "[a]\ncommand = compare nan.csv:f32 x.csv\n")
        self.fpverify("regress", "a.suite", "--update", status=1)
        stored = {"build": "given", "output": "0", "type": "f32", "count": 2, "non_finite": 2,
                  "max_ulp": 0, "p99": 0, "mean_ulp": 0, "max_scaled_ulp": 0}
        self.write(
            "a.baseline.json", json.dumps({"format": 1, "cases": [{"name": "a", "command": "", "outputs": [stored]}]})
        )
        printed = self.fpverify("regress", "a.suite", "--json", "r.json", "--history", "h.jsonl", status=1).stdout
        self.assertRegex(printed, r"a +worse +- +- +-\n")
        for name in "r.json", "h.jsonl":
            self.assertNotIn("max_ulp", (self.folder / name).read_text())
