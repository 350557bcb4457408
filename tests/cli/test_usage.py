"""The command line itself: help, mistakes, exit statuses, and where output goes."""
import json
import os
import pty
import re
import subprocess

import helper

COMMANDS = "program build exec matmul stencil zero run list explain compare sweep regress report".split()
SMALL = ("zero", "--size", "64", "--device", "cpu")


class Help(helper.TestCase):
    def test_the_program_lists_every_command(self):
        self.assertEqual(re.findall(r"^  ([a-z]+)  ", self.fpverify("--help").stdout, re.M), COMMANDS)

    def test_each_command_has_examples_with_options_that_it_takes(self):
        for command in COMMANDS:
            options, examples = self.fpverify(command, "--help").stdout.split("\nExamples:\n")
            self.assertIn(f"fpverify {command} ", examples)
            for option in re.findall(r"--[a-z-]+", re.sub(r" -- .*", "", examples)):
                self.assertRegex(options, rf"(?m)^  (-., )?{option}\b")

    def test_help_shows_only_what_applies(self):
        text = self.fpverify("help", "explain", "stencil").stdout
        self.assertIn("--points", text)
        self.assertIn("--lines", text)
        self.assertNotIn("--grid", text)

    def test_version(self):
        self.assertRegex(self.fpverify("--version").stdout, r"^fpverify \d+\.\d+\.\d+\n$")

    def complete(self, *words):
        script = 'source "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _fpverify "$1"; echo "${COMPREPLY[@]}"'
        command = ["bash", "-c", script, "bash", helper.SOURCE / "src/cli/completion/fpverify", helper.FPVERIFY]
        return subprocess.check_output([*command, *words], text=True).split()

    def test_completion(self):
        self.assertEqual(self.complete("re"), ["regress", "report"])
        self.assertEqual(self.complete("run", "k.cu", "--max-u"), ["--max-ulp"])
        self.assertEqual(self.complete("list", "--d"), ["--define"])
        self.assertEqual(self.complete("explain", "stencil", "--po"), ["--points"])
        self.assertEqual(self.complete("zero", "--fmad", "=", "o"), ["on", "off"])
        self.assertEqual(self.complete("zero", "--device", ""), ["auto", "cpu", "gpu"])


class Mistakes(helper.TestCase):
    def test_each_gets_one_line_that_names_the_cause(self):
        self.write("k.cu", "")
        for line, cause in {
            "": "no command",
            "stensil": "did you mean 'stencil'",
            "k.cu": "fpverify run k.cu",
            "stencil --max-ulps 3": "did you mean --max-ulp?",
            "stencil -archs=sm_80": "did you mean --arch?",
            "stencil -G": "--nvcc-flag",
            "stencil 100": "unexpected '100'",
            "stencil --grid 4": "--grid does not apply to stencil; it is for run",
            "stencil --fmad=maybe": "on|off|both",
            "stencil --steps 0": "--steps takes a whole number from 1",
            "stencil --max-ulp -1": "not negative",
            "stencil --max-ulp nan": "--max-ulp takes a number",
            "stencil --json --steps 2": "--json needs a value",
            "stencil --device tpu": "auto, cpu, gpu or gpu:N",
            "stencil --allow typos": "--allow",
            "stencil --build fastest": "fastest",
            "stencil --build mine=-DX=1": "-D",
            "stencil --plot a.bmp": "a.bmp",
            "stencil --plots map": "add --plot FILE",
            "stencil --plots maps --plot a.svg": "maps",
            "stencil --json nowhere/r.json": "cannot write nowhere/r.json",
            "stencil --json .": "it is a folder",
            "stencil --save k.cu/saved": "cannot save into k.cu/saved",
            "stencil --size 46000 --type f64 --arith all": "memory",
            "matmul --size 100000": "2^31",
            "run": "needs a .cu or .ptx file",
            "run gone.cu --grid 1 --block 1": "cannot read gone.cu",
            "run k.cu --grid 1": "needs --block",
            "run k.cu --grid 1 --block 1 --then": "launch 2 of 2 needs its own --grid and --block",
            "run k.cu --grid x --block 1": "--grid",
            "run k.cu --grid 9 --block 1 --steps 2 --sample 1": "--sample cannot",
            "run k.cu --rounds 12": "FILE:LINE",
            "run k.cu --then=yes": "takes no value",
            "run k.cu --lines": "it is for explain",
            "compare a.npy": "two arrays",
            "matmul --result c.npy": "--a FILE --b FILE",
        }.items():
            with self.subTest(line):
                self.assertRegex(self.refused(*line.split(), saying=cause), r"\Afpverify: .*\n\Z")

    def test_a_missing_compiler(self):
        self.refused(*SMALL, env={"FPVERIFY_NVCC": "./no-nvcc"}, saying="nvcc", status=3)

    def test_a_missing_gpu(self):
        self.refused("zero", "--device", "gpu:99", saying="GPU", status=3)

    def test_a_full_disk_is_not_success(self):
        with open("/dev/full", "w") as full:
            self.assertEqual(subprocess.run([helper.FPVERIFY, "--help"], stdout=full, stderr=full).returncode, 2)


class ArgsFiles(helper.TestCase):
    def test_files_as_people_save_them(self):
        wanted = self.result(*SMALL, "--seed", "7", "--fmad=off")["runs"]
        for name, text in {
            "one line": "--seed 7 --fmad=off",
            "windows": "\ufeff--seed 7\r\n\r\n--fmad=off\r\n",
            "old mac": "--seed 7\r--fmad=off\r",
            "comments": "# don't change\n--seed '7'  # lucky\n\t--fmad \"OFF\"\n",
            "continued": "--seed \\\r\n  7 \\\n  --fmad=off\n",
        }.items():
            with self.subTest(name):
                self.assertEqual(self.result(*SMALL, "--args", self.write("options", text))["runs"], wanted)

    def test_a_later_option_wins(self):
        self.write("options", "--seed 7")
        self.assertEqual(self.result(*SMALL, "--args", "options", "--seed", "8")["seed"], 8)

    def test_mistakes_name_the_file(self):
        for contents, cause in (("--sede 7", "did you mean --seed"), ("--input 'wide", "quote"),
                                ("--args options", "deep"), ("--seed 7".encode("utf-16"), "UTF-8"),
                                (" " * (2**20 + 1), "1 MiB")):
            self.write("options", contents)
            self.assertIn("options", self.refused(*SMALL, "--args", "options", saying=cause))


class Output(helper.TestCase):
    def test_a_json_file_goes_with_the_text(self):
        text = self.fpverify(*SMALL, "--json", "r.json").stdout
        self.assertIn("fmad-off", text)
        self.assertEqual(json.loads((self.folder / "r.json").read_text())["format"], 1)
        self.assertEqual(self.fpverify("report", "r.json").stdout, text)

    def test_the_stored_command_reproduces_the_result(self):
        first = self.result(*SMALL, "--build", "it-s=-ftz=true -prec-div=false", "--save", "saved")
        command = first["command"].replace("fpverify", '"$0"', 1) + " --json -"
        self.assertNotIn("saved", command)
        again = json.loads(subprocess.check_output(["sh", "-c", command, helper.FPVERIFY]))
        self.assertEqual(again["runs"], first["runs"])

    def on_a_terminal(self, **environment):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        with subprocess.Popen([helper.FPVERIFY, *SMALL], stdout=theirs,
                              env=os.environ | {"TERM": "xterm", "NO_COLOR": ""} | environment):
            os.close(theirs)
            text = b""
            try:
                while chunk := os.read(ours, 1 << 16):
                    text += chunk
            except OSError:  # how Linux ends a terminal's output
                pass
        return text

    def test_colour_is_for_terminals_without_no_color(self):
        self.assertIn(b"\033[", self.on_a_terminal())
        self.assertNotIn(b"\033[", self.on_a_terminal(NO_COLOR="1"))
        self.assertNotIn("\033[", self.fpverify(*SMALL).stdout)
