"""What comes from a kernel's source: its parameters' names, a command to run it, and no trouble from its host."""
import shlex

import helper

SOURCE = helper.SOURCE / "tests/cli/declared.cu"
QUICK = ("--fmad=on", "--device", "cpu")
ROW_SUMS = ("run", SOURCE, *QUICK, "--kernel", "row_sums", "--grid", 4, "--block", 1)
GRID = "{i32:4,i32:8,in:rand:f32:32,u8:0,out:f64:4}"
KERNEL = "__global__ void k(double *x) { *x = f(*x); }\n"


class Names(helper.TestCase):
    def test_list_names_parameters_and_fields(self) -> None:
        text = self.fpverify("list", SOURCE).stdout
        for lines in ("0: Grid grid\n        int rows\n        int columns\n        const float *heights\n",
                      "0: const Point *points\n        float x\n",
                      "0: Affine f\n        double factor\n        const float &offset\n",
                      "2: float rest0\n    3: int rest1\n",
                      "# No command can be made up: list leads to more pointers\n"):
            self.assertIn(lines, text)

    def test_listed_commands_run_and_cover_their_sizes(self) -> None:
        commands = [shlex.split(line)[1:] for line in self.fpverify("list", SOURCE).stdout.splitlines()
                    if line.startswith("    fpverify run") and "apply<" not in line]
        counts = {}
        for command in commands:
            result = self.result(*command, *QUICK)
            self.assertEqual((result["findings"], result["warnings"]), ([], []))
            counts |= {output["parameter"]: output["measured"] for output in result["runs"][0]["outputs"]}
        self.assertEqual(counts, {"out": 1024, "grid.sums": 32, "firsts": 32, "b": 1024, "y": 256})

    def test_outputs_have_both_names(self) -> None:
        words = (*ROW_SUMS, "--arg", GRID, "--arg", "out:f32:4")
        self.assertIn("Output 0.4 (grid.sums): 4 elements", self.fpverify(*words).stdout)
        for name in "1", "firsts":
            [output] = self.result(*words, "--only", name)["runs"][0]["outputs"]
            self.assertEqual((output["name"], output["parameter"]), ("1", "firsts"))
        self.refused(*words, "--only", "first", saying="the outputs are 0.4 (grid.sums), 1 (firsts)")

    def test_a_given_name_goes_before_a_parameters(self) -> None:
        result = self.result(*ROW_SUMS, "--arg", GRID.replace("out:", "firsts=out:"), "--arg", "out:f32:4",
                             "--only", "firsts")
        self.assertEqual([output["parameter"] for output in result["runs"][0]["outputs"]], ["grid.sums"])

    def test_errors_and_faults_name_the_parameter(self) -> None:
        self.refused(*ROW_SUMS, "--arg", GRID, saying="(grid: Grid of 32 bytes, firsts: float*), and got 1")
        self.refused(*ROW_SUMS, "--arg", "{i32:4}", "--arg", "null",
                     saying="parameter 0 (grid) of row_sums is Grid of 32 bytes {int rows, int columns, const float *h")
        result = self.result(*ROW_SUMS, "--arg", GRID, "--arg", "out:f32:3", status=1)
        self.assertIn("(1 is the parameter firsts)", result["findings"][0]["message"])


class HostCode(helper.TestCase):
    def test_a_note_says_what_was_left_out(self) -> None:
        notes = self.result(*ROW_SUMS, "--arg", GRID, "--arg", "out:f32:4")["notes"]
        self.assertRegex("".join(notes), r"left out: the missing headers <conio.h>, <windows.h>; Timer .* main \(")

    def test_nothing_that_could_change_the_kernel_is_left_out(self) -> None:
        plain = "__device__ float f(float x) { return x; }\n"
        for code, saying in (("#include <settings.h>\n" + plain, "Device code may need settings.h"),
                             ("#include <tchar.h>\n#ifdef _T\n#endif\n" + plain, "tests the macro _T"),
                             ("#include <windows.h>\n#define f(x) min(x, 1.0)\n", "give -D NOMINMAX"),
                             ("__device__ double f(double);\ndouble f(double) { return lost; }\n", '"lost"'),
                             (plain + "BOTH double f(double x) { return -x; }\n", "BOTH double f"),
                             ("typedef float real;\ntypedef double real;\n#define f real\n", "redeclaration")):
            with self.subTest(saying):
                self.refused("list", self.write("k.cu", code + KERNEL), saying=saying, status=3)
