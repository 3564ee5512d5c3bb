"""Matrix instructions, tensor copies and fused multiply-adds give a GPU's results."""

import json

import pytest
import tensor_cores
from conftest import DATA

pytestmark = pytest.mark.bulk


def answers(compiler, folder):
    forms = tensor_cores.all_forms()
    program = tensor_cores.build(forms, compiler, folder)
    return tensor_cores.answers_of(tensor_cores.run(forms, program))


def test_the_recorded_answers(prefix, device, tmp_path):
    compiler = "nvcc" if device == "cuda" else prefix / "lib/nanfuzz/runner/build"
    recorded = json.loads((DATA / "tensor_cores.json").read_text())["answers"]
    assert answers([compiler], tmp_path) == recorded
