"""The examples in the manual work."""

import json
import os
import re
import shlex
import subprocess
import sys

import pytest
from conftest import ROOT

PAGES = ["README.md", *(f"docs/{path.name}" for path in sorted((ROOT / "docs").glob("*.md")))]

SLOW = ["docs/targets.md", "docs/python.md", "docs/overnight.md", "docs/project.md"]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


@pytest.fixture
def checkout(nanfuzz):
    for name in ("tests", "corpus", "examples"):
        (nanfuzz.folder / name).symlink_to(ROOT / name)
    return nanfuzz


def run_commands(checkout, page, on_gpu):
    """A block that starts with a file's name is that file. A comment gives a status of 1."""
    for block in blocks(page, "(?:c|cuda|python)"):
        if named := re.match(r"(?://|#) (\w+\.\w+)\n", block):
            checkout.write(named[1], block)
    for block in blocks(page, "yaml")[: page == "docs/project.md"]:
        checkout.write("nanfuzz.yaml", block)
    for line in "".join(blocks(page, "sh")).splitlines():
        program, *args = shlex.split(line, comments=True)
        assert program == "nanfuzz"
        if ("needs a GPU" in line) == on_gpu:
            bound = ["--cases=300", "--seed=1", "--time=1m"] * (args[0] in ("fuzz", "diff"))
            checkout(*args, *bound, status=int("exits 1" in line))


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(
            page,
            marks=[pytest.mark.long] * (page in SLOW),
        )
        for page in PAGES
        if blocks(page, "sh")
    ],
)
def test_commands(checkout, page):
    run_commands(checkout, page, on_gpu=False)


@pytest.mark.gpu
@pytest.mark.parametrize(
    "page", [page for page in PAGES if "needs a GPU" in str(blocks(page, "sh"))]
)
def test_commands_on_a_gpu(checkout, page):
    run_commands(checkout, page, on_gpu=True)


def test_a_first_result_takes_under_ten_lines():
    sources = blocks("docs/start.md", "(?:c|cuda|python)")
    assert [len(source.splitlines()) + 1 < 10 for source in sources] == [True] * 3


def test_the_finding_in_the_readme(checkout):
    command, *shown, _ = blocks("README.md", "console")[0].splitlines()
    done = checkout.text(
        "fuzz", *shlex.split(command)[2:], "--device=cpu", "--seed=1", "--cases=300"
    )
    assert "\n".join(shown) in done.stdout


def test_files(nanfuzz):
    for i, case in enumerate(blocks("docs/cases.md", "json")):
        nanfuzz.write(f"cases/{i}.json", case)
    assert nanfuzz("replay", "builtin/skip", "cases", status=0)["slices"] == 3
    contract = nanfuzz.write("contract.json", blocks("docs/contracts.md", "json")[0])
    result = nanfuzz.fuzz("builtin/skip", "--contract", contract, "--stop-on-first", status=1)
    assert result["findings"][0]["contract"] == "ours"
    known = blocks("docs/ci.md", "json")[0]
    target = json.loads(known)["findings"][0]["target"]
    result = nanfuzz.fuzz(
        target, "--known", nanfuzz.write("known.json", known), status=0, cases=300
    )
    assert result["findings"]


def test_the_pytest_example(nanfuzz):
    test = nanfuzz.write("test_mine.py", blocks("docs/python.md", "python")[0])
    env = {**os.environ, "PYTHONPATH": str(nanfuzz.prefix / "lib/nanfuzz/python")}
    subprocess.run(
        [sys.executable, "-m", "pytest", "-q", test], cwd=nanfuzz.folder, env=env, check=True
    )


@pytest.mark.parametrize("page", PAGES)
def test_links(page):
    prose = re.sub(r"```.*?```", "", (ROOT / page).read_text(), flags=re.DOTALL)
    for link in re.findall(r"\]\((?!https?:)([^)#]+)", prose):
        assert (ROOT / page).parent.joinpath(link).exists(), link
