"""Hosts: projects that go through `build` and `exec`, and the files of `program`."""
import json
import os
import shutil
import subprocess
from pathlib import Path

import helper

PROJECT = helper.SOURCE / "tests/programs/project"
NOT_UNDER_MAKE = {"MAKEFLAGS": "", "MAKELEVEL": ""}

KERNEL = """#include <stdio.h>
#include "factor.h"
__global__ void show(float x)
{
#ifdef __CUDA_ARCH__
    printf("%d %d %s %s %g\\n", __CUDA_ARCH__, (__CUDA_ARCH_LIST__), __FILE__, WORDS, x * FACTOR);
#endif
}
__global__ void third(float *x) { *x = FACTOR / 9.f; }
extern "C" void launch()
{
    float *x;
    cudaMalloc(&x, sizeof *x);
    third<<<1, 1>>>(x);
    show<<<1, 1>>>(2);
    cudaDeviceSynchronize();
    puts(WORDS);
}
"""

LEAVES_EARLY = """__global__ void clear(float *x) { *x = 0; }
extern "C" void launch()
{
    float *x;
    cudaMalloc(&x, sizeof *x);
    cudaFree(x);
    clear<<<1, 1>>>(x);
}
"""


class Builds(helper.TestCase):
    def run_command(self, *command: helper.Word) -> str:
        done = subprocess.run([str(word) for word in command], cwd=self.folder, env=os.environ | NOT_UNDER_MAKE,
                              text=True, capture_output=True, check=False)
        self.assertEqual(done.returncode, 0, f"{command}\n{done.stdout}{done.stderr}")
        return done.stdout

    def write_sources(self) -> Path:
        self.write("my project/show.cu", KERNEL)
        self.write("my project/include/factor.h", "#define FACTOR 3\n")
        return self.write("my project/main.c", "void launch(void);\nint main(void) { launch(); }\n").parent

    def test_an_installed_copy_checks_a_cmake_project(self) -> None:
        if not shutil.which("cmake"):
            self.skipTest("no cmake")
        self.run_command("make", "-C", helper.BUILD, "install", f"prefix={self.folder}/prefix")
        fpverify = self.folder / "prefix/bin/fpverify"
        self.run_command(fpverify, "build", "--arch", "sm_90", "--", "cmake", "-S", PROJECT, "-B", "checked")
        self.run_command("cmake", "--build", "checked")
        printed = self.run_command(fpverify, "exec", "--device", "cpu", "--json", "result.json", "--", "checked/field")
        # ptxas fuses the other unit's `value * gain - loss`, which would otherwise give 0.
        self.assertEqual(printed, "7 0x1p-25\n248\n")
        outputs = json.loads((self.folder / "result.json").read_text())["runs"][0]["outputs"]
        self.assertEqual(sorted(output["name"] for output in outputs), ["field", "field", "values"])

    def test_a_makefile_may_spell_out_nvcc_and_the_static_runtime(self) -> None:
        project = self.write_sources()
        nvcc = Path(shutil.which(os.environ.get("FPVERIFY_NVCC", "nvcc")) or "/usr/local/cuda/bin/nvcc").resolve()
        libraries = " ".join(f"-L{nvcc.parents[1] / name}" for name in ("lib64", "lib"))
        self.write("my project/Makefile", f"""app: show.o main.o
\tg++ $^ {libraries} -lcudart_static -ldl -lrt -lpthread -o $@
show.o: show.cu
\t{nvcc} -lineinfo -arch=sm_75 -Xcompiler -Iinclude -DWORDS='"a b"' -c $<
""")
        self.assertEqual(self.fpverify("build", "--", "make", "-s", cwd=project, env=NOT_UNDER_MAKE).stdout, "")
        done = self.fpverify("exec", "--device", "cpu", "--", project / "app")
        self.assertEqual(done.stdout, "750 750 show.cu a b 6\na b\n")
        self.assertIn("sm_90", done.stderr)
        self.assertIn("make -B", self.fpverify("build", "--", "make", "-s", cwd=project, env=NOT_UNDER_MAKE).stdout)
        self.write("my project/include/factor.h", "#define FACTOR 4\n")
        self.refused("exec", "--", project / "app", saying="include/factor.h has changed since the program was built")

    def test_a_library_that_is_loaded_later_has_its_lines(self) -> None:
        part = self.write("part.cu", LEAVES_EARLY)
        self.write("main.c", '#include <dlfcn.h>\n'
                             'int main(void) { ((void (*)(void))dlsym(dlopen("./part.so", RTLD_NOW), "launch"))(); }\n')
        self.fpverify("build", "--arch", "sm_90", "--", "sh", "-ec", "nvcc -shared -Xcompiler -fPIC part.cu -o part.so; "
                      "cc main.c -o plain; nvcc main.c -Xlinker --no-as-needed -lcudart -o linked")
        self.refused("exec", "--", "./plain", saying="dlopen")
        done = self.fpverify("exec", "--device", "cpu", "--", "./linked", status=1)
        self.assertRegex(done.stderr, rf"freed\s+at\s+part.cu:{helper.line_of(part, 'cudaFree')}")

    def test_program_follows_its_headers_and_leaves_no_files(self) -> None:
        project = self.write_sources()
        self.write("my project/main.c", '#include "end.h"\nvoid launch(void);\nint main(void) { launch(); END; }\n')
        header = self.write("my project/include/end.h", "")
        before = sorted(project.rglob("*"))
        words = 'a, $b `c` "d" \\'
        macro = "WORDS=" + json.dumps(words)
        for end in "old", "new":
            header.write_text(f'#define END __builtin_puts("{end}")\n')
            done = self.fpverify("program", "show.cu", "main.c", "-I", "include", "-D", macro, "--device", "cpu",
                                 cwd=project)
            self.assertEqual(done.stdout, f"900 900 show.cu {words} 6\n{words}\n{end}\n")
        self.assertEqual(sorted(project.rglob("*")), before)

    def test_what_cannot_be_built_is_refused_with_its_remedy(self) -> None:
        self.write("part.c", "int part(void) { return 0; }\n")
        self.write("a$b.cu", "")
        self.refused("program", "part.c", saying="no file has a main function", status=3)
        self.refused("program", "part.c", "100", saying="arguments come after --")
        self.refused("program", "a$b.cu", saying="a path that holds '$'")
        self.refused("program", "part.c", "--nvcc-flag", "-dlto", saying="-dlto")
        self.refused("build", "--", "false", saying="false failed, with status 1", status=3)
