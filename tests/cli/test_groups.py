"""Reductions and scans of cooperative groups and CUB are decided, and have no findings."""
import re
from itertools import accumulate

import helper
from test_exact import ExactCase, rationals, uniform

SOURCE = helper.SOURCE / "tests/exact/groups.cu"
THREADS = 128
X = uniform(THREADS)
THIRDS = [x / 3 for x in rationals(X)]


def of_groups(values):
    inclusive = list(accumulate(values))
    return [[total(values)] * len(values) for total in (sum, max, min)] + [inclusive, [0, *inclusive[:-1]]]


def of_scans(values):
    inclusive = list(accumulate(values))
    return [inclusive, [0, *inclusive[:-1]], [sum(values)] * len(values), list(accumulate(values, max))]


def by_thread(rows_of, groups):
    wanted = [0] * 5 * THREADS
    for threads in groups:
        for row, values in enumerate(rows_of([THIRDS[thread] for thread in threads])):
            for thread, value in zip(threads, values):
                wanted[row * THREADS + thread] = value
    return wanted


def by_group(groups, count):
    wanted = []
    for threads in groups:
        values = [THIRDS[thread] for thread in threads[:count]]
        wanted += [sum(values), max(values), min(values), values.index(max(values))]
    return wanted + [0] * (5 * THREADS - len(wanted))


class Collectives(ExactCase):
    def check(self, line, count, wanted):
        result = self.launch(f"collective_{line}", X, f"inout:rand:f64:{5 * THREADS}:zeros", f"i32:{count}",
                             source=SOURCE, block=THREADS)
        self.assertEqual((result["findings"], result["qualifications"]), ([], []))
        self.assert_close([value or 0 for value in self.exact(1)], wanted, 80)

    def test_each_has_its_true_value(self):
        cases = [(line, *found.groups()) for line, text in enumerate(SOURCE.read_text().splitlines(), 1)
                 if (found := re.match(r"CASE\((\w+)<\w+(?:, (\d+))?", text))]
        self.assertEqual(len(cases), 16)
        for place, (line, name, given) in enumerate(cases, 1):
            size = int(given or (32 if name == "coalesced" else THREADS))
            groups = [[thread for thread in range(first, first + size) if name != "coalesced" or thread % 3]
                      for first in range(0, THREADS, size)]
            count = (size, size - 3, 2)[place % 3] if name.endswith("reduce") else size
            with self.subTest(name, line=line, count=count):
                self.check(line, count, by_group(groups, count) if name.endswith("reduce") else
                           by_thread(of_scans if name.endswith("scan") else of_groups, groups))
