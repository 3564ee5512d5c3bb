"""Each instruction that the CPU runner computes gives a GPU's results."""

import json

import instructions
import pytest
from conftest import DATA

pytestmark = pytest.mark.bulk


@pytest.fixture(scope="module")
def on_the_runner(prefix, tmp_path_factory):
    folder = tmp_path_factory.mktemp("runner")
    build = [prefix / "lib/nanfuzz/runner/build"]
    return instructions.run(instructions.legal_forms(prefix, folder), build, folder)


def test_the_recorded_answers(on_the_runner):
    answers = json.loads((DATA / "instructions.json").read_text())["answers"]
    assert set(on_the_runner) == set(answers), "record them again: see tests/instructions.py"
    agrees = instructions.agrees_with_answer
    assert [f for f, results in on_the_runner.items() if not agrees(f, results, answers[f])] == []


def test_a_wrong_result_would_be_seen(on_the_runner):
    answers = json.loads((DATA / "instructions.json").read_text())["answers"]
    for form, results in on_the_runner.items():
        wrong = results.copy()
        if instructions.is_approximate(form):  # by a 16th
            kind = form.split()[1].removesuffix("x2")
            wrong[:, 0] ^= 1 << instructions.FLOATS[kind][1] - 4
        else:
            wrong[-1, 0] ^= 1
        assert not instructions.agrees_with_answer(form, wrong, answers[form]), form


def test_what_the_prover_takes_each_instruction_to_mean(on_the_runner, prefix, request):
    answers = json.loads((DATA / "instructions.json").read_text())["answers"]
    stride = 1 if request.config.getoption("--long") else 13
    meant = instructions.meanings(list(on_the_runner), prefix / "tests/meaning_driver", stride)
    names = {form.split(".")[0] for form in meant}
    assert names >= {"setp", "set", "selp", "min", "max", "cvt", "abs", "shr", "prmt", "atom"}
    assert all(instructions.answer_of(f, on_the_runner[f]) == answers[f] for f in meant)
    assert [f for f in meant if (meant[f] != on_the_runner[f][::stride]).any()] == []


@pytest.mark.gpu
def test_against_a_gpu(on_the_runner, tmp_path):
    on_the_gpu = instructions.run(list(on_the_runner), ["nvcc"], tmp_path)
    firsts = [instructions.differences(f, on_the_runner[f], on_the_gpu[f])[:1] for f in on_the_gpu]
    assert [lines for lines in firsts if lines] == []
