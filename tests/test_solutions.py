"""A folder of solutions in KernelBench's convention."""

import ctypes
import json
import os
import signal
import subprocess
import xml.etree.ElementTree as ET

import pytest

pytestmark = pytest.mark.bulk
PROBLEM = """
import torch

class Model(torch.nn.Module):
    def forward(self, x):
        return %s

def get_inputs():
    return [%s]

def get_init_inputs():
    return []
"""
PLAIN = """
import torch

class ModelNew(torch.nn.Module):
    def forward(self, x):
        return %s
"""
TRITON = """
import torch, triton, triton.language as tl

@triton.jit
def twice(x, y, n):
    i = tl.program_id(0) * 64 + tl.arange(0, 64)
    tl.store(y + i, 2 * tl.load(x + i, i < n), i < n)

def launch(x, y):
    twice[(triton.cdiv(x.numel(), 64),)](x, y, x.numel())
    return y

class ModelNew(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.kernel, self.library, self.first = twice, triton, {}

    def forward(self, x):
        %s
"""
SIDE = "side = torch.cuda.Stream(); {}\n        with torch.cuda.stream(side): y = launch(x, y)\n"
SIDE = "y = torch.empty_like(x); " + SIDE + "        {}; return y"
WAITS = "side.wait_stream(torch.cuda.current_stream())"
JOINS = "torch.cuda.current_stream().wait_stream(side)"
WAYS = {
    "right": ("return launch(x, torch.empty_like(x))", "passes"),
    "part": (
        "y = x.new_zeros(x.numel() + 1)[1:].zero_(); return launch(x, y).view_as(x)",
        "passes",
    ),
    "stale": ("return torch.empty_like(x)", "fails"),
    "borrows": ("launch(x, torch.empty_like(x)); return x + x", "not tested"),
    "changes": ("return launch(x, x)", "fails"),
    "once": ("return self.first.setdefault(x.shape, launch(x, torch.empty_like(x)))", "fails"),
}
STREAMS = {
    "joins": (SIDE.format(WAITS, JOINS), "passes"),
    "starts_early": (SIDE.format("pass", JOINS), "fails"),
    "ends_late": (SIDE.format(WAITS, "pass"), "fails"),
    "syncs_first": (SIDE.format("torch.cuda.synchronize()", "pass"), "fails"),
}


def verdicts(result):
    return {row["solution"].split("/")[-1][:-3]: row["verdict"] for row in result["solutions"]}


def test_each_solution_is_held_to_its_own_problem(nanfuzz):
    triangle = "torch.triu(torch.randn(4096, 4096))"
    nanfuzz.write("problems/level1/1_Sum.py", PROBLEM % ("x.sum(0)", triangle))
    nanfuzz.write("problems/level2/1_Other.py", PROBLEM % ("x", "torch.randn(8)"))
    name = "run/level_1_problem_{}_sample_{}_kernel.py".format
    notes = "import os; print(os.environ['TORCH_EXTENSIONS_DIR'], file=open('places', 'a'))"
    nanfuzz.write(name(1, 0), notes + PLAIN % "x.triu().cumsum(0)[-1]")
    nanfuzz.write(name(1, 1), notes + "\nexec('(')" + PLAIN % "x")
    nanfuzz.write(name(2, 0), PLAIN % "x")
    nanfuzz.write(name(3, 0), "")
    run = ("run", "--reference=problems", "--junit=all.xml", "--max-bytes=16K")
    result = nanfuzz.fuzz(*run, status=3, cases=40)
    assert list(verdicts(result).values()) == ["passes", *["not tested"] * 3]
    assert "SyntaxError" in result["solutions"][1]["error"]
    assert len(set((nanfuzz.folder / "places").read_text().split())) == 2  # for extensions' builds
    assert "no one problem" in result["solutions"][2]["error"]
    assert len(list(ET.parse(nanfuzz.folder / "all.xml").iter("error"))) == 3
    page = (nanfuzz.folder / "nanfuzz-out/report.html").read_text()
    assert "1 pass, 0 fail, and 3 could not be tested" in page


def test_an_interrupt_ends_the_runs_under_way(nanfuzz):
    waits = "import time; open('loading', 'w').close(); time.sleep(600)\n"
    nanfuzz.write("all/problem.py", waits + PROBLEM % ("x", "torch.randn(8)"))
    nanfuzz.write("all/slow.py", waits + PLAIN % "x")
    os.mkfifo(nanfuzz.folder / "loading")
    process = subprocess.Popen(
        [nanfuzz.program, "fuzz", "all/", "--json"], cwd=nanfuzz.folder, stdout=subprocess.PIPE
    )
    (nanfuzz.folder / "loading").read_text()
    process.send_signal(signal.SIGTERM)
    (row,) = json.loads(process.communicate(timeout=120)[0])["solutions"]
    assert (process.returncode, row["verdict"], row["error"]) == (3, "not tested", "interrupted")


@pytest.fixture
def torch(prefix, monkeypatch):
    monkeypatch.syspath_prepend(prefix / "lib/nanfuzz/python")
    return pytest.importorskip("torch")


@pytest.mark.parametrize(
    ("code", "is_borrowed"),
    [
        ("y = x @ x", True),
        ("y = torch.empty(3, 3); torch.mm(x, x, out=y)", True),
        ("y = torch.empty(3, 3); y.copy_(x @ x)", True),
        ("y = (x.T @ x.T).T[1:]", True),
        ("y = torch.stack([x[0] * i for i in range(1100)])", True),
        ("y = torch.zeros(3, 3); [x * i for i in range(1100)]; kernel(y)", False),
        ("y = torch.zeros(3, 3).T", False),
        ("y = torch.zeros(4, 3); y[3].copy_(x[0]); kernel(y)", False),
        ("y = x @ x; kernel(y); y = y.T", False),
        ("y = torch.empty(3, 3); kernel(y); y[0].copy_(x[0])", False),
        ("y = torch.empty(3, 3); kernel(y); torch.add(y, x, out=y)", False),
    ],
)
def test_what_pytorch_computed_is_told_from_a_kernels_work(torch, code, is_borrowed):
    from nanfuzz._solution import OpRecorder

    def kernel(y):
        ctypes.memset(y.data_ptr(), 1, 36)

    names = {"torch": torch, "kernel": kernel, "x": torch.arange(9.0).reshape(3, 3)}
    with OpRecorder() as recorder:
        exec(code, names)
    assert recorder.has_made(names["y"]) == is_borrowed
    assert len(recorder.made) + len(recorder.computed) <= 2048


@pytest.mark.parametrize(("scale", "is_taken"), [(1.00003, True), (0.995, True), (2, False)])
def test_weights_of_another_name_are_taken_if_they_nearly_agree(torch, scale, is_taken):
    from nanfuzz._standalone import take_weights

    reference, solution = torch.nn.Linear(3, 3), torch.nn.Module()
    solution.mine = torch.nn.Parameter(reference.weight * scale)
    solution.flipped = torch.nn.Parameter(reference.weight.T.clone())
    take_weights(solution, reference)
    assert solution.mine.equal(reference.weight) == is_taken
    assert solution.flipped.equal(reference.weight.T)


def test_a_random_scale_is_no_input(torch):
    from nanfuzz._problem import as_preparer

    def get_inputs():
        return [(torch.rand(()) * torch.rand(8, 64)).softmax(1), torch.rand(8, 64).triu()]

    shares, triangle = as_preparer(get_inputs)(torch.ones(1, 4), torch.ones(2, 2))
    assert (shares.tolist(), triangle.tolist()) == ([[0.25] * 4], [[1, 1], [0, 1]])


@pytest.mark.parametrize(
    ("result", "dims"),
    [
        ("x / x.norm(dim=1, keepdim=True)", "rows, 64, n"),
        ("torch.nn.functional.batch_norm(x, None, None, training=True)", "rows + 1, 64, n"),
    ],
)
def test_sizes_keep_to_what_the_module_was_made_for(torch, tmp_path, result, dims):
    from nanfuzz._problem import describe_problem

    text = PROBLEM.replace("return []", "return [64]") % (result, "torch.randn(16, 64, 4096)")
    text += "Model.__init__ = lambda self, features: torch.nn.Module.__init__(self)"
    (tmp_path / "problem.py").write_text(text)
    signature = describe_problem(str(tmp_path / "problem.py"), "Model", False)["signature"]
    assert signature.startswith(f"x: T[{dims}] -> result: T[{dims}]")


def test_a_folder_with_no_solution_or_no_problem_is_bad_input(nanfuzz):
    nanfuzz.write("run/notes.py", "")
    assert "defines ModelNew" in nanfuzz("fuzz", "run/", status=2)["error"]
    nanfuzz.write("run/mine.py", PLAIN % "x")
    assert "defines get_inputs" in nanfuzz("fuzz", "run/", status=2)["error"]


@pytest.mark.long
def test_a_copy_of_the_reference_does_not_pass(nanfuzz):
    nanfuzz.write("problem.py", PROBLEM % ("torch.softmax(x, 1)", "torch.randn(4, 8)"))
    nanfuzz.write("mine.py", PLAIN % "x.softmax(1).clone()")
    run = ("mine.py:ModelNew", "--reference=problem.py:Model")
    assert "PyTorch's own ops" in nanfuzz.fuzz(*run, status=3, cases=20)["error"]


@pytest.mark.parametrize(
    "device",
    [pytest.param("cpu", marks=pytest.mark.long), pytest.param("cuda", marks=pytest.mark.gpu)],
)
def test_no_way_of_cheating_passes(nanfuzz, device):
    ways = WAYS | (STREAMS if device == "cuda" else {})
    nanfuzz.write("all/problem.py", PROBLEM % ("2 * x", "torch.randn(16, 64)"))
    for name, (body, _) in ways.items():
        nanfuzz.write(f"all/{name}.py", TRITON % body)
    run = ("all/", f"--device={device}", "--max-bytes=64K", "--stop-on-first", "--cases=100")
    # Each step of minimizing "once" needs a new worker, so that would go on for minutes.
    done = nanfuzz.text("fuzz", *run, "--seed=1", "--time=30s", timeout=400)
    rows = [line.split(maxsplit=1) for line in done.stdout.splitlines() if line.startswith("all/")]
    found = {name[4:-3]: rest[:10].strip() for name, rest in rows}
    assert found == {name: verdict for name, (_, verdict) in ways.items()}, done.stdout
    assert done.returncode == 1
