"""`fpverify report`, on results stored by the first release. Other parsers read what it writes."""
import base64
import csv
import json
import struct
from html.parser import HTMLParser
from xml.etree import ElementTree

import helper

STORED = helper.SOURCE / "tests/result"
STENCIL, ZERO, EVERY_PART = (STORED / f"format-1-{name}.json" for name in ("stencil", "zero", "every-part"))
HOSTILE = "=<script>alert(\"1\")</script> 'a' &amp; b,c"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.elements, self.text = [], ""
        self.feed(path.read_text())

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data + "\n"


class Report(helper.TestCase):
    def report(self, name, *words):
        self.fpverify("report", *words, "-o", name)
        return self.folder / name

    def rows(self, *words):
        with self.report("r.csv", *words).open(newline="") as file:
            return list(csv.DictReader(file))

    def test_a_stored_result_gives_the_report_of_its_run(self):
        live = self.fpverify("zero", "--size", 500, "--json", "z.json").stdout
        self.assertEqual(self.fpverify("report", "z.json").stdout, live)

    def test_pictures_are_what_their_names_say(self):
        self.assertTrue(ElementTree.parse(self.report("p.SVG", STENCIL, ZERO)).getroot().tag.endswith("svg"))
        self.assertEqual(self.report("p.pdf", STENCIL).read_bytes().count(b"/Type /Page "), 5)
        header = self.report("p.png", ZERO, "--plots", "signs").read_bytes()[:24]
        self.assertEqual((header[:4], struct.unpack(">I", header[16:20])), (b"\x89PNG", (1150,)))

    def test_csv_and_markdown_carry_the_stored_figures(self):
        runs = json.loads(STENCIL.read_text())["runs"]
        markdown = self.report("r.md", STENCIL).read_text()
        for row, run in zip(self.rows(STENCIL), runs, strict=True):
            (output,) = run["outputs"]
            self.assertEqual(row["build"], run["build"])
            for key in "count", "max_ulp", "mean_ulp", "bias_ulp", "p99", "max_scaled_ulp", "correctly_rounded":
                self.assertEqual(float(row[key]), output[key])
            for bin in output["histogram"]:
                self.assertEqual(int(row[f"upto_{bin['upto']:g}"]), bin["count"])
            self.assertIn(f"| {output['mean_ulp']:#.3g} |", markdown)
        steps = [float(row["y"]) for row in self.rows(STENCIL, "--plots", "steps")]
        self.assertEqual(steps[:3], [step["max_ulp"] for step in runs[0]["outputs"][0]["steps"]])

    def test_the_page_is_whole_in_itself_and_in_order(self):
        page = Page(self.report("r.html", EVERY_PART))
        result = json.loads(EVERY_PART.read_text())
        parts = ["FAIL", "max ULP\n", result["findings"][1]["source"].strip(), "Plots", result["command"]]
        self.assertEqual(parts, sorted(parts, key=page.text.index))
        sources = [attrs[key] for _, attrs in page.elements for key in ("src", "href") if key in attrs]
        self.assertEqual(len(sources), 9)
        for source in sources:
            ElementTree.fromstring(base64.b64decode(source.removeprefix("data:image/svg+xml;base64,"), validate=True))

    def test_names_and_source_lines_stay_text(self):
        result = json.loads(EVERY_PART.read_text())
        run = result["runs"][0]
        result["title"] = result["command"] = result["findings"][0]["source"] = run["build"] = run["outputs"][0]["name"] = (
            HOSTILE
        )
        self.write("h.json", json.dumps(result))
        page = Page(self.report("r.html", "h.json"))
        self.assertNotIn("script", [tag for tag, _ in page.elements])
        self.assertGreaterEqual(page.text.splitlines().count(HOSTILE), 5)
        self.assertIn(f"Errors of output {HOSTILE}", [attrs.get("alt") for _, attrs in page.elements])
        self.assertEqual(self.rows("h.json")[0]["build"], "'" + HOSTILE)
        ElementTree.parse(self.report("r.svg", "h.json"))

    def test_mistakes_are_refused(self):
        self.refused("report", ZERO, "-o", "r.jpg", saying="must end in .svg")
        self.refused("report", ZERO, "-o", "r.svg", "--plots", "pie", saying="the kinds are")
        self.refused("report", ZERO, "-o", "r.svg", "--plots", "map", saying="nothing to plot")
        self.refused("report", helper.SOURCE / "data/nightly.baseline.json", saying="its kind is 'baseline'")
        self.assertEqual(list(self.folder.iterdir()), [])
