"""Suites, baselines, shards and histories. Most cases are `compare`, which needs no compiler."""
import json
import os
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path
from xml.etree import ElementTree

import helper
import numpy as np

SUM = """
__global__ void total(const float *x, float *sums)
{
    float sum = 0, lost = 0;
    for (int i = 0; i < 500; i++) {
        %s
    }
    sums[threadIdx.x] = sum;
}
"""
COMPENSATED = SUM % "float term = x[i * 32 + threadIdx.x] - lost, next = sum + term; lost = (next - sum) - term; sum = next;"
PLAIN = SUM % "sum += x[i * 32 + threadIdx.x];"
TRUTH = np.linspace(1, 1.9, 200).astype(np.float32)


class Regress(helper.TestCase):
    def off_by(self, name, ulps):
        """A case whose errors are so many ULPs, and its lines in a suite."""
        self.write("s/truth.npy", TRUTH.astype(np.float64))
        self.write(f"s/{name}.npy", TRUTH + np.float32(2.0**-23) * np.float32(ulps))
        return f"[{name}]\ncommand = compare {name}.npy truth.npy\n"

    def suite(self, *cases):
        self.write("s/a.suite", "".join(cases))
        if not (self.folder / "s/a.baseline.json").exists():
            self.write("s/a.baseline.json", '{"format": 1, "cases": []}')

    def regress(self, *words, status=0):
        cases = self.result("regress", "s/a.suite", *words, status=status)["cases"]
        return {case["name"]: case["outcome"] for case in cases}

    def stored(self):
        cases = json.loads((self.folder / "s/a.baseline.json").read_text())["cases"]
        return {case["name"]: case["outputs"][0]["max_ulp"] for case in cases}

    def every_outcome(self):
        self.suite(*(self.off_by(name, 4) for name in ("same", "changed", "better", "worse", "missing", "failed")))
        self.regress("--update")
        self.suite("[failed]\ncommand = compare absent.npy truth.npy\n", self.off_by("same", 4), self.off_by("changed", -4),
                   self.off_by("better", 2), self.off_by("worse", 5), self.off_by("new", 1))

    def test_a_compensated_kernel_made_plain_fails_by_name(self):
        self.write("s/total.cu", COMPENSATED)
        self.suite(
            "[long sum]\ncommand = run total.cu --grid 1 --block 32 --arg in:rand:f32:16000:positive --arg out:f32:32\n"
            "fmad = on\n",
            self.off_by("bystander", 1),
        )
        self.regress("--update")
        self.assertEqual(self.regress(), {"long sum": "same", "bystander": "same"})

        self.write("s/total.cu", PLAIN)
        text = self.fpverify("regress", "s/a.suite", status=1).stdout
        self.assertRegex(text, r"long sum: worse\n +why +fmad-on, output 1: max ULP")
        self.assertRegex(text, r"what changed +source\n")
        self.assertRegex(text, r"FAIL: 1 worse, 1 same bits.\n +failing +long sum\n")

        self.regress("--update")
        self.write("s/total.cu", COMPENSATED)
        self.assertEqual(self.regress(), {"long sum": "better", "bystander": "same"})

    def test_the_quick_part_of_the_nightly_suite(self):
        cases = self.result("regress", helper.SOURCE / "data/nightly.suite", "--filter", "quick")["cases"]
        self.assertEqual([case["name"] for case in cases], ["quick matmul", "quick stencil", "quick zero"])
        for case in cases:
            other_compiler = any(change.startswith("nvcc") for change in case["changes"])
            self.assertTrue(case["outcome"] == "same" or other_compiler, case)

    def test_the_nightly_baseline_has_every_case_of_the_suite(self):
        self.write("none.json", json.dumps({"format": 1, "suite": "", "cases": []}))
        cases = self.result("regress", helper.SOURCE / "data/nightly.suite", "--merge", "none.json", status=1)["cases"]
        stored = json.loads((helper.SOURCE / "data/nightly.baseline.json").read_text())["cases"]
        self.assertEqual({case["outcome"] for case in cases}, {"failed"})
        self.assertEqual(*({case["name"]: case["command"] for case in each} for each in (cases, stored)))

    def test_cases_are_sorted_and_a_broken_one_stops_no_other(self):
        self.every_outcome()
        outcomes = self.regress("--junit", "j.xml", "--markdown", "s.md", status=1)
        self.assertEqual(
            outcomes, {name: name for name in ("failed", "same", "changed", "better", "worse", "new", "missing")}
        )
        suite = ElementTree.parse(self.folder / "j.xml").find("testsuite")
        self.assertEqual([suite.get(key) for key in ("tests", "failures", "errors")], ["7", "2", "1"])
        self.assertIn("absent.npy", suite.find("testcase[@name='failed']/error").get("message"))
        self.assertIn("max ULP 4.00 → 5.00", suite.find("testcase[@name='worse']/failure").text)
        self.assertIn("| worse | **worse** | 5.00 | 4.00 | 5.00 |", (self.folder / "s.md").read_text())
        for name, status in (
            ("same", 0),
            ("changed", 0),
            ("better", 0),
            ("ne?", 0),
            ("worse", 1),
            ("missing", 1),
            ("failed", 1),
        ):
            self.assertEqual(len(self.regress("--filter", name, status=status)), 1)

    def test_update_keeps_what_failed_or_was_filtered_out(self):
        self.every_outcome()
        before = self.stored()
        self.regress("--update", "--filter", "better")
        self.assertEqual(self.stored(), before | {"better": 2})
        self.regress("--update", status=1)
        self.assertEqual(self.stored(), {"better": 2, "changed": 4, "failed": 4, "new": 1, "same": 4, "worse": 5})

    def test_a_case_past_its_limit_fails_and_is_not_stored(self):
        self.suite(self.off_by("a", 4) + "max-ulp = 3;5\n")
        self.assertEqual(self.regress("--update", status=1), {"a max-ulp=3": "new", "a max-ulp=5": "new"})
        self.assertEqual(self.stored(), {"a max-ulp=5": 4})

    def test_tolerances_belong_to_their_case(self):
        self.suite(self.off_by("strict", 4), self.off_by("lax", 4))
        self.regress("--update")
        self.suite(self.off_by("lax", 5) + "tolerance = 30%\n", self.off_by("strict", 5))
        self.assertEqual(self.regress(status=1), {"lax": "changed", "strict": "worse"})

    def test_an_unchanged_baseline_is_rewritten_byte_for_byte_from_any_folder(self):
        self.suite(self.off_by("b", 1), self.off_by("a", 2))
        self.regress("--update")
        first = (self.folder / "s/a.baseline.json").read_bytes()
        self.fpverify("regress", "a.suite", "--update", "--device", "cpu", "--threads", 1, cwd=self.folder / "s")
        self.assertEqual((self.folder / "s/a.baseline.json").read_bytes(), first)

    def test_a_kill_or_a_full_disk_during_the_write_leaves_the_old_baseline(self):
        self.suite(self.off_by("a", 1))
        self.regress("--update")
        self.off_by("a", 2)
        for handler, status in (signal.SIG_DFL, -signal.SIGXFSZ), (signal.SIG_IGN, 2):
            def limit_files(handler=handler):
                signal.signal(signal.SIGXFSZ, handler)
                resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
                resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

            done = subprocess.run([helper.FPVERIFY, "regress", "s/a.suite", "--update"], cwd=self.folder,
                                  preexec_fn=limit_files, capture_output=True, check=False)
            self.assertEqual(done.returncode, status, done.stderr)
            self.assertEqual(self.stored(), {"a": 1})
            self.assertEqual(list(self.folder.glob("s/a.baseline.json?*")), [])

    def test_a_case_that_hangs_or_is_killed_stops_no_other(self):
        fine = self.off_by("fine", 1)
        os.mkfifo(self.folder / "s/never")
        self.suite("[killed]\ncommand = zero --args never\n[hangs]\ncommand = zero --args never\ntimeout = 1\n", fine)
        with subprocess.Popen([helper.FPVERIFY, "regress", "s/a.suite", "--json", "-"], cwd=self.folder,
                              stdout=subprocess.PIPE) as process:
            os.kill(self.first_child(process), signal.SIGKILL)
            killed, hangs, fine = json.load(process.stdout)["cases"]
        self.assertIn("signal", killed["error"])
        self.assertIn("timeout of 1 s", hangs["error"])
        self.assertEqual((fine["outcome"], process.returncode), ("new", 1))

    def test_a_run_outlives_its_program_file_and_under_nohup_a_hangup(self):
        fine = self.off_by("fine", 1)
        os.mkfifo(self.folder / "s/later")
        self.suite("[waits]\ncommand = zero --args later\n", fine)
        copy = shutil.copy(helper.FPVERIFY, self.folder / "copy")
        with subprocess.Popen(["nohup", copy, "regress", "s/a.suite", "--json", "-"], cwd=self.folder,
                              stdout=subprocess.PIPE) as process:
            with open(self.folder / "s/later", "w") as later:
                os.unlink(copy)
                os.kill(self.first_child(process), signal.SIGHUP)
                later.write("--size 8 --device cpu")
            self.assertEqual([case["outcome"] for case in json.load(process.stdout)["cases"]], ["new", "new"])

    def first_child(self, process):
        while process.poll() is None:
            for stat in Path("/proc").glob("[0-9]*/stat"):
                try:
                    if int(stat.read_text().rpartition(")")[2].split()[1]) == process.pid:
                        return int(stat.parent.name)
                except OSError:
                    continue
            time.sleep(0.02)
        return self.fail("regress started no process")

    def test_merged_shards_equal_one_run(self):
        self.every_outcome()
        whole = self.fpverify("regress", "s/a.suite", status=1).stdout
        for count in 1, 3, 8:
            files = [f"{count}-{i}.json" for i in range(count)]
            for i, file in enumerate(files):
                self.fpverify("regress", "s/a.suite", "--shard", f"{i + 1}/{count}", "--json", file, status=(0, 1))
            self.assertEqual(self.fpverify("regress", "s/a.suite", "--merge", *reversed(files), status=1).stdout, whole)
        self.regress("--update", "--merge", "3-0.json", "3-1.json", "3-2.json", status=1)
        self.assertEqual(self.stored()["worse"], 5)

    def test_a_lost_stale_or_repeated_shard_cannot_pass(self):
        self.suite(self.off_by("a", 1), self.off_by("b", 1))
        for i in 1, 2:
            self.fpverify("regress", "s/a.suite", "--shard", f"{i}/2", "--json", f"{i}.json")
        self.assertEqual(self.regress("--merge", "1.json", status=1), {"a": "new", "b": "failed"})
        self.refused("regress", "s/a.suite", "--merge", "1.json", "1.json", saying="in an earlier file too")
        self.suite(self.off_by("a", 1) + "max-ulp = 0\n", self.off_by("b", 1))
        self.refused(
            "regress", "s/a.suite", "--merge", "1.json", "2.json", saying="1.json: its case 'a' ran another command"
        )

    def test_history_gains_a_line_a_run_and_is_drawn(self):
        for ulps, status in (2, 0), (2, 0), (8, 1):
            self.suite(self.off_by("a", ulps))
            self.regress("--history", "h.jsonl", "--plot", "trend.svg", *([] if status else ["--update"]), status=status)
        nights = [json.loads(line) for line in (self.folder / "h.jsonl").read_text().splitlines()]
        self.assertEqual(
            [(night["passed"], night["cases"][0]["max_ulp"]) for night in nights], [(True, 2), (True, 2), (False, 8)]
        )
        self.assertTrue(ElementTree.parse(self.folder / "trend.svg").getroot().tag.endswith("svg"))
        self.fpverify("report", "h.jsonl", "-o", "trend.csv")
        self.assertEqual(
            [row.split(",")[-1] for row in (self.folder / "trend.csv").read_text().splitlines()[1:4]], ["2", "2", "8"]
        )

    def test_names_stay_text(self):
        name = "=<script>alert(\"1\")</script> 'a' & b|c"
        self.suite(f"[{name}]\ncommand = compare '<b>\x1b.npy' x.npy\n")
        text = self.fpverify(
            "regress", "s/a.suite", "--junit", "j.xml", "--markdown", "s.md", "--history", "h.jsonl", status=1
        ).stdout
        self.assertIn(name, text)
        self.assertNotIn("\x1b", text)
        self.assertEqual(ElementTree.parse(self.folder / "j.xml").find(".//testcase").get("name"), name)
        self.assertIn("| \\=&lt;script&gt;alert(\"1\")&lt;/script&gt; 'a' &amp; b\\|c |", (self.folder / "s.md").read_text())
        self.assertEqual(json.loads((self.folder / "h.jsonl").read_text())["cases"][0]["name"], name)

    def test_mistakes_are_refused_and_spoil_nothing(self):
        self.suite(self.off_by("a", 1))
        self.regress("--update")
        self.write("damaged.json", '{"format": 1, "cases": [')
        for words, saying in (("--baseline absent.json", "there is no baseline"), ("--filter zzz", "matches no case"),
                              ("--baseline damaged.json --update", "not valid JSON"), ("--shard 0/2", "from 1 to N"),
                              ("--shard 1/2 --update", "--merge"), ("--history s/a.baseline.json", "a.baseline.json:1"),
                              ("--plot t.svg", "needs --history"), ("--baseline no/such.json --update", "cannot write")):
            self.refused("regress", "s/a.suite", *words.split(), saying=saying)
        self.assertEqual(self.stored(), {"a": 1})
        self.assertEqual((self.folder / "damaged.json").read_text(), '{"format": 1, "cases": [')

    def test_files_of_format_1_still_open(self):
        for file in (helper.SOURCE / "tests/suite").glob("format-1.*"):
            shutil.copyfile(file, self.folder / file.name)
        self.write("truth.txt", "1 2 3\n")
        self.write("computed.txt", "1 2 3.0000005\n")
        cases = self.result("regress", "format-1.suite", "--history", "format-1.history.jsonl")["cases"]
        self.assertEqual([(case["name"], case["outcome"], case["baseline_max_ulp"]) for case in cases],
                         [("text max-ulp=2", "same", 2), ("text max-ulp=8", "same", 2)])
        self.assertIn("over 2 runs", self.fpverify("report", "format-1.history.jsonl").stdout)
