"""Whole programs in suites, and their stored results."""
import json
import subprocess
from xml.etree import ElementTree

import helper

PROGRAM = helper.SOURCE / "tests/programs/nightly.cu"
REGRESS = ("regress", "suite/a.suite", "--device", "cpu")


class Programs(helper.TestCase):
    def setUp(self) -> None:
        super().setUp()
        self.write("suite/a.suite", f"[app]\ncommand = program '{PROGRAM}' -- settings.txt\nmax-ulp = 1000\n")
        self.write("suite/settings.txt", "0 1 0")

    def test_nights_against_a_baseline(self) -> None:
        self.assertEqual(self.fpverify(*REGRESS, "--update").stderr, "")
        self.fpverify(*REGRESS, "--shard", "1/1", "--json", "shard.json")
        merged = self.result(*REGRESS, "--merge", "shard.json", "--history", "nights.jsonl")
        self.assertEqual((merged["verdict"], merged["cases"][0]["outcome"]), ("PASS", "same"))
        self.assertTrue(merged["cases"][0]["command"].endswith(" --max-ulp=1000 -- settings.txt"))

        self.write("suite/settings.txt", "1000 0 0")
        (case,) = self.result(*REGRESS, "--history", "nights.jsonl", status=1)["cases"]
        self.assertEqual(case["outcome"], "worse")
        self.assertEqual(case["reasons"][0], "kernel scale is no longer launched")
        self.assertIn("output out in shifted: max ULP", case["reasons"][1])
        self.assertIn("1 worse", self.fpverify("report", "nights.jsonl").stdout)

    def test_a_changed_answer_is_different_though_its_error_is_not(self) -> None:
        self.fpverify(*REGRESS, "--update")
        self.write("suite/app.cu", PROGRAM.read_text().replace("1 + threadIdx.x / 7.f", "2 * (1 + threadIdx.x / 7.f)"))
        self.write("suite/a.suite", "[app]\ncommand = program app.cu -- settings.txt\nmax-ulp = 1000\n")
        (case,) = self.result(*REGRESS, status=1)["cases"]
        self.assertEqual((case["outcome"], case["reasons"]),
                         ("different", ["output out in shifted, launch 1: the same inputs give another exact result"]))

    def test_a_failing_host_is_heard_only_through_the_report(self) -> None:
        self.write("suite/settings.txt", "0 1 3")
        done = subprocess.run([helper.FPVERIFY, *REGRESS, "--update", "--json", "-", "--junit", "j.xml"],
                              cwd=self.folder, input="typed", text=True, capture_output=True, check=False)
        (case,) = json.loads(done.stdout)["cases"]
        self.assertEqual((done.returncode, done.stderr, case["status"]), (1, "", 3))
        failure = ElementTree.parse(self.folder / "j.xml").find(".//failure")
        self.assertEqual(failure.get("message"), "the program exited with status 3")
        self.assertIn("</testcase> with no input", failure.text)

    def test_what_the_host_reads_is_not_overwritten(self) -> None:
        self.write("suite/mesh.txt", "the host may open this by a name of its own")
        self.fpverify(*REGRESS, "--update")
        self.refused(*REGRESS, "--junit", "suite/settings.txt", saying="it is a file of the case 'app'")
        self.refused(*REGRESS, "--junit", "suite/mesh.txt", saying="may read it")
        self.refused("program", PROGRAM, "--json", "suite/settings.txt", "--", "--in=suite/settings.txt",
                     saying="the program's command line names it")
        self.assertEqual((self.folder / "suite/settings.txt").read_text(), "0 1 0")

    def test_a_stored_result_gives_the_report_of_its_run(self) -> None:
        self.write("settings.txt", "1000 1 0")
        live = self.fpverify("program", PROGRAM, "--device", "cpu", "--json", "r.json", "--", "settings.txt")
        self.assertEqual("all done\n" + self.fpverify("report", "r.json").stdout, live.stderr)
        self.assertRegex(live.stderr, r"\n  shifted +1 +out .*\n  scale +1 +out ")

    def test_the_advice_to_export_works_and_is_then_dropped(self) -> None:
        self.write("settings.txt", "1000 1 0")
        command = ("program", PROGRAM, "--device", "cpu", "--max-ulp", "4")
        self.assertIn("add --launches 1 --export DIR.", self.fpverify(*command, "--", "settings.txt", status=1).stderr)
        done = self.fpverify(*command, "--launches", "1", "--export", "case", "--", "settings.txt", status=1)
        self.assertNotIn("--export DIR", done.stderr)
        self.assertTrue((self.folder / "case/args").exists())
