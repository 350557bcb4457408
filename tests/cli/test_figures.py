"""Figures for a paper: several results on one plot, under the user's own names, labels and size."""
import csv
import json
import re
import struct

import helper
import numpy as np

STENCIL, ZERO = (helper.SOURCE / f"tests/result/format-1-{name}.json" for name in ("stencil", "zero"))


class Figures(helper.TestCase):
    def before_and_after(self):
        for name, arith in ("before", "plain"), ("after", "compensated"):
            self.fpverify("stencil", "--size=16", "--steps=6", "--arith", arith, "--json", f"{name}.json", "--save", name)
        return "before.json", "after.json"

    def plotted(self, *words):
        """For each plot's title, the y values of each series."""
        self.fpverify("report", *words, "-o", "points.csv")
        plots = {}
        with (self.folder / "points.csv").open(newline="") as file:
            for row in csv.DictReader(file):
                plots.setdefault(row["plot"], {}).setdefault(row["series"], []).append(row["y"] and float(row["y"]))
        return plots

    def test_results_of_the_same_inputs_share_a_plot_of_absolute_error(self):
        (series,) = self.plotted(*self.before_and_after(), "--plots=steps-absolute").values()
        self.assertEqual(list(series), [f"{name}, fmad-{fmad}" for name in ("before", "after") for fmad in ("on", "off")])
        for name in "before", "after":
            (exact,) = (self.folder / name).glob("exact_*.npy")
            computed = self.load(f"{name}/{exact.name.replace('exact', 'fmad-on')}").ravel()
            high, low = np.load(exact)
            self.assertEqual(len(series[f"{name}, fmad-on"]), 6)
            self.assertAlmostEqual(series[f"{name}, fmad-on"][-1] / np.nanmax(abs((computed - high) - low)), 1, places=9)

    def test_names_go_to_results_or_to_builds(self):
        files = self.before_and_after()
        for names, wanted in (("old,new", ["old, fmad-on", "old, fmad-off", "new, fmad-on", "new, fmad-off"]),
                              (r"a\, fused,-,b,-", ["a, fused", "b"]), ("-,new", ["new, fmad-on", "new, fmad-off"])):
            (series,) = self.plotted(*files, "--plots=histogram", f"--names={names}").values()
            self.assertEqual(list(series), wanted)
        (series,) = self.plotted(*files, "--plots=histogram", "--overlay=off").values()
        self.assertEqual(list(series), ["fmad-on", "fmad-off"])

    def test_unrelated_results_stay_apart_unless_asked(self):
        self.assertNotIn("format-1", str(self.plotted(STENCIL, ZERO, "--plots=histogram")))
        (series,) = self.plotted(STENCIL, ZERO, "--plots=histogram", "--overlay=on").values()
        self.assertEqual({name.partition(",")[0] for name in series}, {STENCIL.stem, ZERO.stem})

    def test_an_older_result_has_no_absolute_error_by_step(self):
        self.refused("report", STENCIL, "--plots=steps-absolute", "-o", "f.svg", saying="nothing to plot")
        (series,) = self.plotted(STENCIL, self.before_and_after()[1], "--plots=steps-absolute", "--names=old,new").values()
        self.assertEqual(set(series["old, fmad-on (no data)"]), {""})

    def test_the_size_is_the_one_asked_for(self):
        style = ["--plots=histogram", "--no-caption", "--title=Ours", "--x-label=x", "--y-label=y"]
        self.fpverify("report", STENCIL, *style, "--plot-size=3.4x2.6", "-o", "f.png", "-o", "f.pdf")
        self.assertEqual(struct.unpack(">II", (self.folder / "f.png").read_bytes()[16:24]), (1020, 780))
        self.assertRegex((self.folder / "f.pdf").read_bytes(), rb"/MediaBox \[ 0 0 244.8\d* 187.2\d* \]")
        result = self.result("zero", "--size=100", *style, "--plot-size=200x150pt", "--names=a,b", "--plot=f.svg")
        self.assertEqual(re.search(r'viewBox="([^"]*)"', (self.folder / "f.svg").read_text())[1], "0 0 200 150")
        self.assertNotIn("Ours", json.dumps(result))

    def test_a_title_replaces_that_of_one_plot_and_heads_those_of_several(self):
        self.assertEqual(list(self.plotted(STENCIL, "--plots=steps-ulp", "--title=Ours")), ["Ours"])
        self.assertEqual([title[:11] for title in self.plotted(STENCIL, "--plots=steps", "--title=Ours")],
                         ["Ours: Error", "Ours: Scale"])

    def test_each_label_changes_the_picture(self):
        pictures = set()
        for words in [], ["--x-label=time"], ["--y-label=time"], ["--no-caption"]:
            self.fpverify("report", STENCIL, "--plots=steps-ulp", *words, "-o", "f.png")
            pictures.add((self.folder / "f.png").read_bytes())
        self.assertEqual(len(pictures), 4)

    def test_names_that_leave_out_every_build_are_refused(self):
        saying = "--names leaves out every build"
        for words in [STENCIL, "--names=-"], [STENCIL, "--names=-,-"], [STENCIL, ZERO, "--names=-,-"]:
            self.refused("report", *words, "-o", "f.png", saying=saying)
        self.refused("stencil", "--fmad=on", "--names", "-", "--plot=f.png", "--json=r.json", saying=saying)
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_mistakes_are_refused(self):
        for words, saying in ((["--names=a,b,c"], "one for each build (fmad-on, fmad-off)"),
                              (["--plot-outputs=w"], "'w' is not a floating-point output; those are"),
                              (["--plot-size=3by4"], "WIDTHxHEIGHT"), (["--plot-size=800x600"], "from 2 to 40 inches"),
                              (["--plot-size=3x1"], "needs a height of")):
            self.refused("report", STENCIL, *words, "-o", "f.svg", saying=saying)
        self.refused("stencil", "--title=Ours", saying="add --plot FILE")
        self.refused("stencil", "--names=a,b,c", "--plot=f.svg", saying="one for each build")
        self.assertEqual(list(self.folder.iterdir()), [])
