"""Our CUDA runtime, by a program that checks its answers; and the binaries that must not run over it."""
import json
import os
import re
import subprocess

import helper

SCENARIOS = helper.SOURCE / "tests/programs/runtime"
LINES = helper.labels(SCENARIOS / "faults.cuh")


class Scenarios(helper.TestCase):
    def play(self, *scenario: str, status: int, device: str = "cpu") -> subprocess.CompletedProcess:
        done = self.fpverify("program", "main.cu", "--device", device, "--max-ulp", "1", "--json",
                             self.folder / "result.json", "--", *scenario, cwd=SCENARIOS, status=status)
        self.result = json.loads((self.folder / "result.json").read_text()) if status < 2 else None
        return done

    def findings(self) -> dict[str, dict]:
        return {found["cause"]: found for found in self.result["findings"]}

    def places(self) -> list[tuple[str, int]]:
        return sorted((found["cause"], found["line"]) for found in self.result["findings"])

    def check_right_program(self, device: str) -> None:
        self.assertEqual(self.play(status=0, device=device).stdout, "host 1\nkernel 1\nhost 2\n0 failures\n")
        self.assertEqual((self.findings(), self.result["verdict"]), ({}, "PASS"))

    def test_a_right_program_gets_cudas_answers_and_no_finding(self) -> None:
        self.check_right_program("cpu")

    def test_the_same_on_a_gpu(self) -> None:
        self.require_gpu()
        self.check_right_program("gpu")

    def test_a_failed_launch_fails_later_calls(self) -> None:
        self.assertEqual(self.play("failed-launch", status=1).stdout, "0 failures\n")

    def test_a_missing_edge_and_an_unchecked_launch_are_found_though_the_host_dies(self) -> None:
        self.play("faults", status=1)
        found = self.findings()
        self.assertEqual(set(found), {"race", "launch-error"})
        self.assertEqual(found["launch-error"]["line"], LINES["never checked"])
        self.assertRegex(found["launch-error"]["message"], "60000 bytes .* 49152")

    def test_a_large_upload_races_with_a_non_blocking_stream(self) -> None:
        self.play("staged-upload", status=1)
        self.assertEqual(self.findings()["race"]["line"], LINES["only staged"])
        self.assertIn("pageable", self.findings()["race"]["remedy"])

    def test_refused_work_is_a_finding_if_its_error_is_dropped(self) -> None:
        self.play("dropped-errors", status=1)
        self.assertEqual(self.places(), [("launch-error", LINES[label])
                                         for label in ("too large", "swapped", "too long", "of the host", "no graph")])
        self.assertEqual([text.split(": ")[0] for text in self.result["warnings"]], [f"faults.cuh:{LINES['harmless']}"])

    def test_what_the_host_may_have_handled_neither_fails_nor_passes(self) -> None:
        for scenario, clause in (("taken-error", "work was refused"), ("heard-of", "only a host function")):
            said = self.play(scenario, status=0).stderr
            self.assertEqual((self.places(), self.result["verdict"]), ([], "MEASURED"))
            self.assertIn(clause, said.splitlines()[-1])

    def test_a_host_that_reads_results_before_it_waits_races(self) -> None:
        self.assertEqual(self.play("early-reads", status=1).stdout, "0 failures\n")
        self.assertEqual(self.places(), [("race", LINES[label]) for label in
                                         ("read early", "saved early", "loaded early", "one field", "refilled early")])

    def test_the_host_keeps_its_own_crashes(self) -> None:
        self.play("own-crash", status=1)
        self.assertEqual((self.places(), self.result["program"]["status"]), ([], 42))

    def test_a_query_and_an_allocation_order_nothing_by_themselves(self) -> None:
        said = self.play("no-waits", status=1).stderr
        self.assertEqual(self.places(),
                         [("race", LINES[label]) for label in ("after the query", "in another stream", "overlaps")])
        self.assertEqual(self.result["findings"][0]["other_line"], LINES["before the query"])
        self.assertNotIn("--export", said)

    def test_only_a_cooperative_launch_may_synchronise_its_grid(self) -> None:
        self.assertEqual(self.play("plain-launch", status=1).stdout, "0 failures\n")
        found = self.findings()["launch-error"]
        self.assertEqual(found["launch"], 2)
        self.assertIn("cudaLaunchCooperativeKernel", found["remedy"])

    def test_a_constant_that_is_read_and_never_set_fails_a_limit(self) -> None:
        self.play("blank-constants", status=1)
        self.assertEqual((self.result["unset_symbols"], self.places()), (["forgotten", "partly"], []))

    def test_our_own_limits_are_not_blamed_on_a_program_that_raised_cudas(self) -> None:
        self.assertIn("cudaErrorIllegalAddress", self.play("deep-calls", status=1).stdout)
        self.assertIn("stack overflow", self.findings()["launch-error"]["message"])
        self.assertIn("larger stack", self.play("more-stack", status=2).stderr)
        self.assertIn("heap of 8 MiB", self.play("more-heap", status=2).stderr)

    def test_a_call_that_is_not_served_ends_the_run_by_name(self) -> None:
        self.assertRegex(self.play("unserved", status=2).stderr, "cudaIpcGetMemHandle.* is not served")


class Binaries(helper.TestCase):
    def build(self, compiler: str, name: str, text: str, *flags: str) -> None:
        self.write(f"{name}.c", text)
        subprocess.run([compiler, f"{name}.c", "-o", name, *flags], cwd=self.folder, check=True)

    def test_what_is_no_cuda_program_is_refused(self) -> None:
        self.write("start.sh", "#!/bin/sh\n./app\n").chmod(0o755)
        self.refused("exec", "--", "./start.sh", saying="./start.sh is a script")
        self.refused("exec", "--", "start.sh", saying="write ./start.sh")
        self.refused("exec", "--", "./absent", saying="./absent: there is no such file")
        self.refused("exec", "--", "true", saying="true has no CUDA in it")

    def test_a_static_runtime_is_refused_even_when_stripped(self) -> None:
        self.build(os.environ.get("FPVERIFY_NVCC", "nvcc"), "app",
                   "int cudaFree(void *); int main(void) { return cudaFree(0); }", "-Xlinker=-s")
        said = self.refused("exec", "--", "./app", saying="static runtime")
        self.assertIn("fpverify build -- make", re.sub(r"\s+", " ", said))

    def test_device_code_that_we_did_not_build_is_refused(self) -> None:
        self.build(os.environ.get("FPVERIFY_NVCC", "nvcc"), "app", "__global__ void idle() {} int main() {}",
                   "-x", "cu", "-cudart", "shared")
        self.refused("exec", "--", "./app", saying="fpverify did not build it")

    def build_fft(self) -> None:
        """A library of CUDA's name, which tells if it is ever loaded."""
        self.write("versions", "libcufft.so.12 { global: *; };")
        self.build("cc", "libcufft.so.12", "#include <stdio.h>\nvoid cufftPlan1d(void) {}\n"
                   '__attribute__((constructor)) static void start(void) { puts("loaded"); }',
                   "-shared", "-fPIC", "-Wl,-soname=libcufft.so.12,--version-script=versions")

    def test_another_library_stops_the_run_only_when_it_is_called(self) -> None:
        self.build_fft()
        self.build("cc", "libown.so", "void cufftPlan1d(void); void plan(void) { cufftPlan1d(); }", "-shared", "-fPIC",
                   "./libcufft.so.12", "-Wl,-rpath,$ORIGIN")
        self.build("cc", "app", '#include <stdio.h>\nvoid plan(void); int main(void) { puts("started"); plan(); }',
                   "-L.", "-lown", "-Wl,-rpath,$ORIGIN,-z,now")
        done = self.fpverify("exec", "--device", "cpu", "--", "./app", status=2)
        self.assertEqual(done.stdout, "started\n")
        self.assertEqual(done.stderr, "fpverify: cufftPlan1d, of libcufft.so.12, is not served\n")
