"""The examples in the manual work."""

import json
import re
import shlex

import pytest
from conftest import ROOT


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


@pytest.fixture
def checkout(nanfuzz):
    for name in ("tests", "corpus"):
        (nanfuzz.folder / name).symlink_to(ROOT / name)
    return nanfuzz


@pytest.mark.parametrize("page", ["docs/targets.md", "docs/cases.md"])
def test_commands(checkout, page):
    commands = [shlex.split(line) for block in blocks(page, "sh") for line in block.splitlines()]
    assert commands
    for command in commands:
        bound = ["--cases", 200, "--seed", 1] if command[1] == "fuzz" else []
        assert checkout(*command[1:], *bound, status=0)["slices"] > 0


def test_the_finding_in_the_readme(checkout):
    command, *shown, _ = blocks("README.md", "console")[0].splitlines()
    done = checkout.text("fuzz", *command.split()[2:], "--device=cpu", "--seed=1", "--cases=20000")
    assert "\n".join(shown) in done.stdout


def test_files(nanfuzz):
    for i, case in enumerate(blocks("docs/cases.md", "json")):
        nanfuzz.write(f"cases/{i}.json", case)
    assert nanfuzz("replay", "builtin/skip", "cases", status=0)["slices"] == 3
    contract = nanfuzz.write("contract.json", blocks("docs/contracts.md", "json")[0])
    result = nanfuzz.fuzz("builtin/skip", "--contract", contract, "--stop-on-first", status=1)
    assert result["findings"][0]["contract"] == "ours"
    known = blocks("docs/results.md", "json")[0]
    target = json.loads(known)["findings"][0]["target"]
    result = nanfuzz.fuzz(
        target, "--known", nanfuzz.write("known.json", known), status=0, cases=300
    )
    assert result["findings"]


def test_the_plugin(nanfuzz):
    nanfuzz.write("mine.c", blocks("docs/plugins.md", "c")[0])
    assert nanfuzz.fuzz("mine.c", status=0)["targets"][0]["name"] == "mine.c/max"
