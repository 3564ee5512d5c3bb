"""The examples in the manual work."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest
from conftest import ROOT

PAGES = ["README.md", *(f"docs/{path.name}" for path in sorted((ROOT / "docs").glob("*.md")))]

SLOW = ["docs/cuda.md", "docs/plugins.md", "docs/overnight.md", "docs/formats.md"]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


@pytest.fixture
def checkout(nanfuzz):
    for name in ("tests", "corpus", "examples"):
        shutil.copytree(ROOT / name, nanfuzz.folder / name)
    return nanfuzz


def apply_diff(file, diff):
    lines = diff.splitlines(keepends=True)
    old, new = ("".join(x[1:] for x in lines if x[0] != sign) for sign in "+-")
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def run_commands(checkout, page, on_gpu):
    """A block that starts with a file's name is that file, and a diff changes the first of those.

    A comment gives a status of 1. The text that follows a command of the tutorial is its output.
    """
    files, output = [], ""
    for language, block in re.findall(r"```(\w+)\n(.*?)```", (ROOT / page).read_text(), re.DOTALL):
        if named := re.match(r"(?://|#) (\w+\.\w+)\n", block):
            files.append(checkout.write(named[1], block))
        elif language == "diff":
            apply_diff(checkout.folder / files[0], block)
        elif language == "text" and page == "docs/tutorial.md":
            assert block in output
        for line in block.splitlines() if language == "sh" else ():
            program, *args = shlex.split(line, comments=True)
            assert program == "nanfuzz"
            if ("needs a GPU" in line) == on_gpu:
                bound = ["--cases=300", "--seed=1", "--time=1m"] * (args[0] in ("fuzz", "diff"))
                done = checkout.text(*args, *bound)
                assert done.returncode == int("exits 1" in line), done.stdout + done.stderr
                output = done.stdout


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
    if page == "docs/tutorial.md":  # it makes its own
        shutil.rmtree(checkout.folder / "corpus")
    run_commands(checkout, page, on_gpu=False)


@pytest.mark.gpu
@pytest.mark.parametrize(
    "page", [page for page in PAGES if "needs a GPU" in str(blocks(page, "sh"))]
)
def test_commands_on_a_gpu(checkout, page):
    run_commands(checkout, page, on_gpu=True)


def test_the_finding_in_the_readme(checkout):
    command, *shown, _ = blocks("README.md", "console")[0].splitlines()
    done = checkout.text(*shlex.split(command)[2:], "--device=cpu", "--seed=1", "--cases=300")
    assert "\n".join(shown) in done.stdout


def test_files(nanfuzz):
    for i, case in enumerate(blocks("docs/formats.md", "json")[:3]):
        nanfuzz.write(f"cases/{i}.json", case)
    assert nanfuzz("replay", "builtin/skip", "cases", status=0)["slices"] == 3
    contract = nanfuzz.write("contract.json", blocks("docs/contracts.md", "json")[0])
    result = nanfuzz.fuzz("builtin/skip", "--contract", contract, "--stop-on-first", status=1)
    assert result["findings"][0]["contract"] == "ours"
    known = blocks("docs/formats.md", "json")[3]
    target = json.loads(known)["findings"][0]["target"]
    result = nanfuzz.fuzz(
        target, "--known", nanfuzz.write("known.json", known), status=0, cases=300
    )
    assert result["findings"]


def test_the_pytest_example(nanfuzz):
    test = nanfuzz.write("test_mine.py", blocks("docs/pytorch.md", "python")[0])
    env = {**os.environ, "PYTHONPATH": str(nanfuzz.prefix / "lib/nanfuzz/python")}
    subprocess.run(
        [sys.executable, "-m", "pytest", "-q", test], cwd=nanfuzz.folder, env=env, check=True
    )


@pytest.mark.parametrize("page", PAGES)
def test_links(page):
    prose = re.sub(r"```.*?```", "", (ROOT / page).read_text(), flags=re.DOTALL)
    for link, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", prose):
        path = (ROOT / page).parent / link if link else ROOT / page
        assert path.exists(), link
        headings = re.findall(r"(?m)^#+ (.*)", path.read_text()) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
