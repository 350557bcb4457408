"""Runs every command that the README and the manual show in a console block."""
import os
import re
import shutil
import subprocess

import helper

PAGES = [helper.SOURCE / "README.md", helper.SOURCE / "CHANGELOG.md", *sorted((helper.SOURCE / "doc").glob("*.md"))]
LONG_PAGES = {"simulations.md", "causes.md"}


def commands(page):
    blocks = "".join(re.findall(r"^```console\n(.*?)^```", page.read_text(), re.M | re.S))
    return re.findall(r"^\$ ((?:.*\\\n)*.*)", blocks, re.M)


class Docs(helper.TestCase):
    def check_commands(self, page):
        is_sanitized = re.search(r"^SANITIZER_FLAGS = .", (helper.BUILD / "Makefile").read_text(), re.M)
        if is_sanitized and page.name in LONG_PAGES:
            self.skipTest("too long under sanitizers, where shorter tests run the same code")
        for folder in "data", "doc", "kernels", "tests":
            shutil.copytree(helper.SOURCE / folder, self.folder / folder, copy_function=shutil.copyfile,
                            ignore=shutil.ignore_patterns("*.o", "check-*", ".*"))
        subprocess.run(["chmod", "-R", "u+w", self.folder], check=True)
        environment = os.environ | {"PATH": f"{helper.BUILD}:{os.environ['PATH']}"}
        for command in commands(page):
            done = subprocess.run(["bash", "-c", command.replace("./quickstart", "fpverify")], cwd=self.folder,
                                  env=environment, text=True, capture_output=True, timeout=helper.TIMEOUT_SECONDS)
            # Status 1 is a finding, which many examples are there to show.
            self.assertIn(done.returncode, (0, 1), command)
            if re.search(r" (program|exec) ", command):
                self.assertRegex(done.stderr, r"\n(PASS|MEASURED|FAIL): .*\n\Z", command)
            else:
                self.assertEqual(re.sub(r".* left in this stage .*\n", "", done.stderr), "", command)

    def test_links_lead_somewhere(self):
        for page in PAGES:
            for target in re.findall(r"\]\((?!https?:|#)([^)#\s]+)", page.read_text()):
                with self.subTest(page=page.name, target=target):
                    self.assertTrue((page.parent / target).exists())


for path in filter(commands, PAGES):
    setattr(Docs, "test_" + path.stem.replace("-", "_"), lambda self, page=path: self.check_commands(page))
