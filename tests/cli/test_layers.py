"""The folders of src stand in the order of doc/architecture.md."""
import re

import helper

SRC = helper.SOURCE / "src"


def folders_in_order():
    table = re.findall(r"^\| (`.*?`) \|", (helper.SOURCE / "doc/architecture.md").read_text(), re.M)
    return re.findall(r"`src/(\w+)`", " ".join(table))


def includes():
    """Each file of a folder, with the path of each project header that it includes."""
    for path in sorted(SRC.glob("*/**/*.[ch]")):
        for header in re.findall(r'^#include "(\w+/.*)"', path.read_text(), re.M):
            if (SRC / header).exists():
                yield path.relative_to(SRC).as_posix(), header


class Layers(helper.TestCase):
    def test_the_table_has_every_folder(self):
        self.assertCountEqual(folders_in_order(), {path.relative_to(SRC).parts[0] for path in SRC.glob("*/**/*.c")})

    def test_no_folder_includes_a_later_one(self):
        rank = folders_in_order().index
        upward = [pair for pair in includes() if rank(pair[1].split("/")[0]) > rank(pair[0].split("/")[0])]
        self.assertEqual(upward, [])

    def test_devices_tools_and_references_know_no_job(self):
        below = ("emu/", "gpu/", "tools/", "truth/")
        self.assertEqual([pair for pair in includes() if pair[0].startswith(below) and pair[1].startswith("job/")], [])

    def test_the_checker_and_real_numbers_know_nothing_of_each_other(self):
        apart = {"tools/memcheck", "tools/reals"}
        self.assertEqual([pair for pair in includes() if {path.rpartition("/")[0] for path in pair} == apart], [])
