"""Kernels whose bits on an H100, exact values or memory faults are known: see tests/cases/README.md."""
import re

import helper
import numpy as np
import oracle

MEMORY_FAULTS = ("out-of-bounds", "race", "uninitialised", "unwritten")


class Cases(helper.TestCase):
    def check(self, case):
        labels = dict(re.findall(r"^(cause|line): *(\S+)", (case / "about.txt").read_text(), re.M))
        faulty = labels.get("cause") in MEMORY_FAULTS
        builds = sorted({path.name.split("_")[0] for path in case.glob("h100/*.npy")}) or ["fmad-on"]
        # No input of these cases holds a NaN, so each one that the H100 left is wrong.
        recordings = {path.stem: np.load(path) for path in case.glob("h100/*.npy")}
        has_nan = any(np.isnan(values).any() for values in recordings.values())
        result = self.result("run", *helper.case_launch(case), "--device", "cpu", "--build", ",".join(builds),
                             "--save", self.folder, cwd=case, status=int(faulty or has_nan))
        if faulty:
            self.check_fault(result, labels)
        else:
            self.check_nans(result, recordings)
        for run in result["runs"]:
            self.check_bits(run, case)
        for path in case.glob("exact_*.npy"):
            oracle.check_output(self, result, self.folder, path.stem.split("_")[1], oracle.load_exact(path))

    def check_fault(self, result, labels):
        first = result["findings"][0]
        self.assertEqual(first["cause"], labels["cause"])
        if "line" in labels:
            self.assertEqual((first["file"], first["line"]), ("kernel.cu", int(labels["line"])))
        if labels["cause"] != "unwritten":
            self.assertFalse(result["runs"][0]["bit_exact"])

    def check_nans(self, result, recordings):
        self.assertEqual(result["findings"], [])
        for run in result["runs"]:
            for output in run["outputs"]:
                theirs = recordings.get(f"{run['build']}_{output['name']}", [])
                self.assertGreaterEqual(output["non_finite"], np.isnan(theirs).sum())
                self.assertLessEqual(output["non_finite"], (~np.isfinite(theirs)).sum())

    def check_bits(self, run, case):
        for recording in case.glob(f"h100/{run['build']}_*.npy"):
            if not run["bit_exact"]:
                self.assertIn(run["build"], (case / "h100/unspecified").read_text().split())
                continue
            theirs, ours = np.load(recording).ravel(), self.load(recording.name).ravel()
            bits = f"u{theirs.itemsize}"
            np.testing.assert_array_equal(ours.view(bits), theirs.view(bits), err_msg=recording.name)


for folder in [*helper.CASES.iterdir(), *helper.HARDWARE_CASES.iterdir()]:
    if folder.is_dir():
        setattr(Cases, "test_" + folder.name.replace("-", "_"), lambda self, case=folder: self.check(case))
