"""The HTML page, in a real browser, and the merging behind it."""

import json
import shutil
import subprocess
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from conftest import DATA

ATTACK = "<script>document.title='taken'<\\/script><img src=x onerror=alert(1)>"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data

    def all(self, name):
        return [attrs for tag, attrs in self.tags if tag == name]


def test_the_page_in_chromium(nanfuzz):
    if not shutil.which("chromium"):
        pytest.skip("there is no chromium")
    source = (
        (DATA / "plugin.c").read_text().replace('"memory-order"', f'"{ATTACK}"'.replace("\\", ""))
    )
    plugin = nanfuzz.write("plugin.c", source)
    result = nanfuzz(
        "conform",
        f"{plugin}/{ATTACK}".replace("\\", ""),
        "faults/nan-in-tail@cpu",
        "--level=quick",
        "--junit=j.xml",
        status=1,
    )
    case = nanfuzz.folder / result["findings"][0]["case"]
    case.write_text(case.read_text().replace("{", f'{{"note": "a note {ATTACK}",', 1))
    path = nanfuzz.folder / nanfuzz("report", "nanfuzz-out", status=0)["page"]
    command = [
        "chromium",
        "--headless",
        "--no-sandbox",
        f"--user-data-dir={nanfuzz.folder}/profile",
        "--disable-background-networking",
        "--enable-logging=stderr",
        "--dump-dom",
    ]
    done = subprocess.run([*command, path.as_uri()], capture_output=True, text=True, timeout=120)
    page, shown = Page(done.stdout), ATTACK.replace("\\", "")
    assert "<title>nanfuzz report</title>" in done.stdout and ":CONSOLE" not in done.stderr
    assert len(page.all("script")) == 1 and not page.all("img")
    assert f"plugin.c/{shown}" in page.text and f"a note {shown}" in page.text
    # Each failing cell opens a finding, and nothing comes from elsewhere.
    assert {a["href"] for a in page.all("a")} == {"#" + a["id"] for a in page.all("article")}
    assert not [attrs for _, attrs in page.tags if "src" in attrs] and not page.all("link")
    assert {"nan", "expected", "got", "bad", "good", "chart"} <= {
        attrs.get("class") for _, attrs in page.tags
    }
    assert "int main(void)" in page.text
    suites = ElementTree.parse(nanfuzz.folder / "j.xml").getroot()
    assert suites[0].get("name") == f"plugin.c/{shown}"


def test_runs_in_several_folders_are_merged(nanfuzz):
    for op in ("max", "min"):
        nanfuzz.fuzz("faults/torch-nan@cpu", "--op", op, "--out", f"all/{op}", status=1, cases=100)
        assert (nanfuzz.folder / "all" / op / "report.html").is_file()
    nanfuzz.write("all/min/findings/half-written/case.json", "{")
    nanfuzz.write("all/min/runs/damaged.json", "{")
    for folders in (["all"], ["all/max", "all/min"]):
        result = nanfuzz("report", *folders, "--out", "page.html", status=0)
        (finding,) = result["findings"]
        assert (len(finding["ids"]), sorted(finding["ops"]), result["runs"]) == (
            2,
            ["max", "min"],
            2,
        )
        assert ["damaged.json" in problem for problem in result["unread"]] == [True]


def test_the_map_shows_where_it_fails(nanfuzz):
    (finding,) = nanfuzz.fuzz("faults/nan-in-tail@cpu", "--stop-on-first", status=1)["findings"]
    record = json.loads((nanfuzz.folder / finding["case"]).with_name("finding.json").read_text())
    failing = {
        (c["length"], at)
        for c in record["map"]
        for at, mark in zip(c["positions"], c["fails"], strict=True)
        if mark == "x"
    }
    assert failing == {(513, 512), (514, 513), (1025, 1024)}


def test_no_results_are_no_report(nanfuzz):
    (nanfuzz.folder / "empty").mkdir()
    nanfuzz("report", "empty", status=3)
    nanfuzz("report", "absent", status=2)
