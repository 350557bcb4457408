"""What a long job says on standard error. Each is stopped once it has said it."""
import os
import pty
import re
import select
import subprocess

import helper

HALVE = "__global__ void halve(float *x) { x[threadIdx.x] = x[threadIdx.x] / 2 + 1; }"
NOTICE = r"fpverify: this will take long: about \d[\d.]* \w+ left in this stage \(\w+, step [\d,]+ of 2,000,000,000"


class Progress(helper.TestCase):
    def await_on_stderr(self, ends, pattern):
        ours, theirs = ends
        self.write("k.cu", HALVE)
        command = [helper.FPVERIFY, "run", "k.cu", "--grid=1", "--block=32", "--arg=inout:rand:f32:32", "--fmad=on",
                   "--device=cpu", "--threads=1", "--steps=2000000000"]
        said = ""
        with subprocess.Popen(command, cwd=self.folder, stderr=theirs, env=os.environ | {"TERM": "xterm"}) as job:
            os.close(theirs)
            try:
                while not re.search(pattern, said):
                    ready = select.select([ours], [], [], helper.TIMEOUT_SECONDS)[0]
                    more = os.read(ours, 4096).decode() if ready else ""
                    self.assertTrue(more, said)
                    said += more
            finally:
                job.kill()
                os.close(ours)
        return said

    def test_a_pipe_gets_a_plain_notice(self):
        self.assertRegex(self.await_on_stderr(os.pipe(), "\n"), f"^{NOTICE}.*\n$")

    def test_a_terminal_also_shows_the_step_and_the_time_left(self):
        self.await_on_stderr(pty.openpty(), NOTICE + r".*\n.*\d s  \w+  step [\d,]+ of 2,000,000,000  0%  \d[\d.]* \w+ left")
