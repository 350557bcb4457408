"""Holds the emulator to what an H100 computed on generated kernels. doc/builds.md says how to record it."""
import re
import subprocess

import helper

FUZZ = helper.BUILD / "tools/fuzz/fuzz"
RECORDS = helper.SOURCE / "tests/fuzz"
SKIPPED = 77


class Generated(helper.TestCase):
    def fuzz(self, *words, status=0):
        """For each build and style of data: how many runs were bit-exact and right, wrong, and not bit-exact."""
        done = subprocess.run([FUZZ, *words], capture_output=True, text=True, check=False)
        if done.returncode == SKIPPED:
            self.skipTest(done.stdout)
        self.assertEqual(done.returncode, status, done.stdout[-4000:] + done.stderr)
        tallies = re.findall(r"data: (\d+) same, (\d+) different, (\d+) not bit-exact", done.stdout)
        self.assertTrue(tallies)
        return [tuple(map(int, tally)) for tally in tallies]

    def assert_few_are_excused(self, tallies, share):
        self.assertLess(sum(excused for _, _, excused in tallies), share * sum(map(sum, tallies)))

    def test_each_instruction_gives_the_recorded_bits(self):
        tallies = self.fuzz("--instructions", "--build", "fmad-on", "--replay", RECORDS / "instructions.txt")
        self.assert_few_are_excused(tallies, 0.03)

    def test_formulas_give_the_recorded_bits(self):
        self.assert_few_are_excused(self.fuzz("--formulas", "40", "--replay", RECORDS / "formulas.txt"), 0.05)

    def test_other_bits_are_noticed(self):
        record = (RECORDS / "formulas.txt").read_text()
        wrong = self.write("wrong.txt", re.sub(r"^(k\w+)=", r"\1=0", record, flags=re.MULTILINE))
        for same, different, _ in self.fuzz("--formulas", "40", "--build", "fmad-on", "--replay", wrong, status=1):
            self.assertEqual(same, 0)
            self.assertGreater(different, 0)

    def test_a_gpu_gives_the_same_bits(self):
        self.require_gpu()
        self.assert_few_are_excused(self.fuzz("--formulas", "150", "--seed", "2"), 0.05)
