"""An installed copy: the program, its man page and completion, and the library through pkg-config."""
import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import helper

EXAMPLES = helper.SOURCE / "doc/examples"


def output(*command, **how):
    done = subprocess.run(command, text=True, capture_output=True, **how)
    assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"
    return done.stdout


class Installed(helper.TestCase):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory(prefix="fpverify-install-")
        cls.addClassCleanup(scratch.cleanup)
        cls.prefix = Path(scratch.name)
        cls.environment = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
        cls.environment |= {"PKG_CONFIG_PATH": f"{cls.prefix}/lib/pkgconfig", "LD_LIBRARY_PATH": f"{cls.prefix}/lib"}
        output("make", "-C", helper.BUILD, "install", f"prefix={cls.prefix}", env=cls.environment)

    def test_the_example_builds_as_c_and_as_cxx(self):
        flags = shlex.split(output("pkg-config", "--cflags", "--libs", "fpverify", env=self.environment))
        sanitizers = re.findall(r"^SANITIZER_FLAGS = (.*)", (helper.BUILD / "Makefile").read_text(), re.M)
        for compiler in ("gcc", "-std=c99"), ("g++", "-xc++"):
            output(*compiler, "-Wall", "-Wextra", "-pedantic", "-Werror", *" ".join(sanitizers).split(),
                   EXAMPLES / "check_saxpy.c", *flags, "-o", self.folder / "example")
            self.assertEqual(output(self.folder / "example", cwd=EXAMPLES, env=self.environment),
                             "fused: at most 0.50 ULP\ny[2] is 0.120000005 for 0.120000007: 0.23 ULP\n")

    def test_the_manual_shows_lines_of_the_example(self):
        shown = re.search(r"```c\n(.*?)```", (helper.SOURCE / "doc/library.md").read_text(), re.S)[1]
        self.assertIn(" ".join(shown.split()), " ".join((EXAMPLES / "check_saxpy.c").read_text().split()))

    def test_regress_from_python_finds_the_program_that_came_with_the_library(self):
        if re.search(r"^SANITIZER_FLAGS = .", (helper.BUILD / "Makefile").read_text(), re.M):
            self.skipTest("Python cannot load a library with sanitizers")
        script = """if True:
            import ctypes, os, sys
            library = ctypes.CDLL(sys.argv[1])
            library.fpv_check_new.restype = ctypes.c_void_p
            os.environ["PATH"] = ""
            for command in b"compare x.csv x.csv --threads 2", b"regress a.suite --update":
                print(library.fpv_check_run(ctypes.c_void_p(library.fpv_check_new(command))))"""
        self.write("x.csv", "1.5\n")
        self.write("a.suite", "[a]\ncommand = compare x.csv x.csv\n")
        for folder in self.prefix / "lib", helper.BUILD / ".libs":
            self.assertEqual(output(sys.executable, "-c", script, folder / "libfpverify.so", cwd=self.folder), "0\n0\n")

    def test_the_library_exports_its_header_and_nothing_else(self):
        exported = output("nm", "-D", "--defined-only", "-j", self.prefix / "lib/libfpverify.so").split()
        declared = re.findall(r"^\w.*\b(fpv_\w+)\(", (self.prefix / "include/fpverify.h").read_text(), re.M)
        self.assertEqual(sorted(exported), sorted(declared))

    def test_the_program_needs_no_source_tree(self):
        self.assertIn("fmad-off", output(self.prefix / "bin/fpverify", "zero", "--size", "8", cwd=self.folder))

    def test_the_man_page_and_completion(self):
        page = (self.prefix / "share/man/man1/fpverify.1").read_text().replace("\\&", "").replace("\\-", "-")
        for option in re.findall(r"^  (--[a-z-]+)", self.fpverify("explain", "--help").stdout, re.M):
            self.assertIn(f"\\fB{option}\\fR", page)
        self.assertTrue((self.prefix / "share/bash-completion/completions/fpverify").exists())
