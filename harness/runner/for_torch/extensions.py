"""Builds PyTorch's CUDA extensions for the CPU runner, in place of torch.utils.cpp_extension."""

import dataclasses
import functools
import os
import re
import shlex
import shutil
import sys
import sysconfig
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import torch

from for_torch import builds, halves
from for_torch.errors import BuildError, UnmodelledError
from for_torch.imports import after_import

TORCH = Path(torch.__path__[0])
WHEELS = sorted(TORCH.parent.glob("nvidia/*/include"))  # ATen's headers want cuBLAS's and others
# A source that starts with one of these gets it precompiled. The first includes the second.
SHARED_HEADERS = ("torch/extension.h", "torch/types.h")
# The standard that this version's own build of an extension asks for.
STANDARD = re.findall(r"-std=c\+\+(\d+)", (TORCH / "utils/cpp_extension.py").read_text())[0]
CHANGES_HEADERS = re.compile(
    rf"-std=(?!c..{STANDARD})|-[DU](?!TORCH_[AE])\w*(TORCH|C10|AT_|GLIBCXX|NDEBUG)"
)
# Only macros and folders matter to the host's half of a .cu file.
HOST_FLAG = re.compile(r"-[DUI].|-std=")


@dataclasses.dataclass(frozen=True)
class Extension:
    name: str
    sources: list[Path]
    host_flags: list[str]
    cuda_flags: list[str]
    link_flags: list[str]
    includes: list[str]


def torch_key() -> tuple[str, ...]:
    return torch.__version__, torch.version.git_version, str(TORCH), builds.cxx_compiler()


def system_includes(*folders: Any) -> list[str]:
    return [word for folder in folders for word in ("-isystem", str(folder))]


def torch_options() -> list[str]:
    own = (TORCH / "include", TORCH / "include/torch/csrc/api/include")
    return [
        *("-fPIC", f"-std=c++{STANDARD}", "-w", "-DTORCH_API_INCLUDE_EXTENSION_H"),
        *system_includes(*own, sysconfig.get_path("include", "posix_prefix")),
    ]


def link_options() -> list[str]:
    """This one library, which is loaded already, leads to all of PyTorch's others."""
    return [f"-L{TORCH / 'lib'}", "-Xlinker", "--no-as-needed", "-ltorch_python"]


@functools.cache
def nvcc() -> str:
    named = os.environ.get("NANFUZZ_NVCC")
    home = os.environ.get("CUDA_HOME", "/usr/local/cuda")
    places = ["nvcc", f"{TORCH.parent}/nvidia/cu13/bin/nvcc", f"{home}/bin/nvcc"]
    for found in filter(None, map(shutil.which, places if named is None else [named])):
        return found
    raise UnmodelledError("an extension without nvcc; `pip install 'nanfuzz[cuda]'` installs it")


@functools.cache
def cuda_includes() -> list[str]:
    plan = builds.attempt(nvcc(), "--dryrun", "-E", "none.cu").stderr
    lines = re.findall(r"(?m)^#\$ (?:SYSTEM_)?INCLUDES=(.*)", plan)
    words = [word.removeprefix("-I") for word in shlex.split(" ".join(lines))]
    return system_includes(*(word for word in words if word != "-isystem"), *WHEELS)


def run_compiler(*command: builds.Word) -> str:
    done = builds.attempt(*command)
    if done.returncode == 3:
        raise UnmodelledError(f"this extension: {done.stderr[-1000:]}")
    if done.returncode:
        raise BuildError(f"the extension does not compile:\n{done.stderr[:1500]}")
    return done.stdout


def host_command(*flags: str) -> list[str]:
    return [builds.cxx_compiler(), *torch_options(), *cuda_includes(), *flags]


def stand_ins() -> Path:
    source = Path(__file__).with_name("cuda_calls.cpp")

    def make(folder: Path) -> None:
        builds.run(*host_command("-c"), source, "-o", folder / "calls.o")

    return builds.cached("", (torch_key(), nvcc(), builds.digest([source])), make) / "calls.o"


def precompiled(header: str) -> list[str]:
    """Both compilers take the precompiled form of an -include if it lies beside the header."""
    is_clang = "clang" in Path(builds.cxx_compiler()).name

    def make(folder: Path) -> None:
        (folder / "shared.h").write_text(f"#include <{header}>\n")
        command = host_command("-x", "c++-header", *["-fpch-instantiate-templates"] * is_clang)
        builds.run(*command, folder / "shared.h", "-o", folder / f"shared.h.{'gp'[is_clang]}ch")

    folder = builds.cached(
        f"<{header}>, once for all extensions", (torch_key(), nvcc(), header), make
    )
    return ["-include", str(folder / "shared.h")]


def shared_header_for(text: str, flags: list[str]) -> list[str]:
    top = re.split(r"#\s*(?:define|undef|if)", text)[0]
    found = [name for name in SHARED_HEADERS if re.search(rf'#\s*include\s*[<"]{name}', top)]
    is_usual = not any(map(CHANGES_HEADERS.match, flags))
    return precompiled(found[0]) if found and is_usual else []


def in_parallel(jobs: list[Callable[[], Any]]) -> list[Any]:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(lambda job: job(), jobs))


def cuda_options(e: Extension) -> list[str]:
    from torch.utils.cpp_extension import COMMON_NVCC_FLAGS

    has_own = {flag[:4] for flag in e.cuda_flags} & {"-std", "--st"}
    own = [word for word in torch_options() if not (has_own and word.startswith("-std"))]
    has_target = any(re.match(r"--?(arch|gencode|gpu-arch|generate-code)", f) for f in e.cuda_flags)
    wheels = [f"-Xcompiler=-idirafter,{folder}" for folder in WHEELS]
    return [
        *own[1:],
        *wheels,
        *COMMON_NVCC_FLAGS,
        *e.cuda_flags,
        *["-arch=sm_90"] * (not has_target),
    ]


def link(e: Extension, files: list[Path], folder: Path, *more: str) -> None:
    options = ["--nvcc", nvcc(), "-shared", "--late", *cuda_options(e), *more]
    inputs: list[builds.Word] = [*files, stand_ins(), *link_options(), *e.link_flags]
    run_compiler(builds.RUNNER / "build", *options, *inputs, "-o", folder / f"{e.name}.so")


def compile_host_code(source: Path, flags: list[str], made: Path, is_quick: bool) -> Path:
    header = shared_header_for(source.read_text(errors="replace"), flags) if is_quick else []
    compiler, *options = host_command("-c", *flags, *header, *["-O0"] * is_quick)
    compiler = compiler if is_quick else os.environ.get("CXX", "c++")
    run_compiler(compiler, *options, source, "-o", made)
    return made


def host_jobs(e: Extension, folder: Path, is_quick: bool) -> list[Callable[[], Any]]:
    return [
        functools.partial(compile_host_code, source, e.host_flags, folder / f"{i}.o", is_quick)
        for i, source in enumerate(e.sources)
        if not is_cuda(source)
    ]


def is_cuda(source: builds.Word) -> bool:
    return Path(source).suffix in (".cu", ".cuh")


def build_whole(e: Extension, folder: Path) -> None:
    objects = in_parallel(host_jobs(e, folder, is_quick=False))
    link(e, [*filter(is_cuda, e.sources), *objects], folder)


def build_in_halves(e: Extension, folder: Path) -> None:
    """nvcc takes a minute for PyTorch's headers, so it gets only the kernels."""
    split = {i: halves.split(path, i) for i, path in enumerate(e.sources) if is_cuda(path)}
    jobs = host_jobs(e, folder, is_quick=True)
    flags = [flag for flag in cuda_options(e) if HOST_FLAG.match(flag)]
    for i, both in split.items():
        (folder / f"{i}.cpp").write_text(both.host)
        jobs += [
            functools.partial(
                compile_host_code, folder / f"{i}.cpp", flags, folder / f"{i}.o", True
            )
        ]
    objects = in_parallel(jobs)
    for i, both in split.items():
        wanted = builds.run("nm", "--undefined-only", "--demangle", folder / f"{i}.o")
        (folder / f"{i}.cu").write_text(both.device_source(wanted))
    kernels = [folder / f"{i}.cu" for i in split]
    link(e, [*kernels, *objects], folder, "-static-global-template-stub=false")
    missing = builds.run(
        "nm", "--dynamic", "--undefined-only", "--demangle", folder / f"{e.name}.so"
    )
    if any(both.declares_any(missing) for both in split.values()):
        raise halves.CannotSplitError


def headers_of(e: Extension) -> list[str]:
    """Those that are the user's own."""
    texts = [source.read_text(errors="replace") for source in e.sources]
    if not e.includes and not any(re.search(r"#\s*include\s*[^<\s]", text) for text in texts):
        return []
    rules = in_parallel(
        [
            functools.partial(run_compiler, nvcc(), "-MM", *cuda_options(e), source)
            if is_cuda(source)
            else functools.partial(run_compiler, *host_command("-MM", *e.host_flags), source)
            for source in e.sources
        ]
    )
    words = (word for rule in rules for word in shlex.split(rule.replace("\\\n", " "))[1:])
    return sorted({os.path.abspath(word) for word in words if word != ":"})


def build(e: Extension) -> Path:
    """The whole build is the authority: it also says why a source does not compile."""

    def make(folder: Path) -> list[str]:
        headers = headers_of(e)
        (folder / f"{e.name}.so").unlink(missing_ok=True)
        try:
            build_in_halves(e, folder)
        except (halves.CannotSplitError, BuildError):
            build_whole(e, folder)
        return headers

    key = (builds.own_digest(), torch_key(), nvcc(), e, builds.digest(e.sources))
    return builds.cached(f"the extension {e.name} for the CPU runner", key, make)


def with_python_lines(source: Path) -> Path:
    """A copy of load_inline's source whose lines are those of the Python file that holds it."""
    text = source.read_text(errors="replace")
    top = re.match(r"(#include <(torch/types|cuda|cuda_runtime)\.h>\n){0,3}", text)
    start = top.end() if top and source.name == "cuda.cu" else len(text)
    for frame in traceback.extract_stack() if text[start:].strip() else ():
        path = Path(frame.filename)
        whole = path.read_text(errors="replace") if path.is_file() else ""
        if text[start:] in whole and not re.search(r'["\\\n]', frame.filename):
            line = whole.count("\n", 0, whole.index(text[start:])) + 1
            placed = f'{text[:start]}#line {line} "{path.resolve()}"\n{text[start:]}\n'
            folder = builds.cached("", placed, functools.partial(write_copy, placed))
            return folder / source.name
    return source


def write_copy(text: str, folder: Path) -> None:
    (folder / "cuda.cu").write_text(text)


def load(name: str, sources: list[str], *given: Any, **named: Any) -> Any:
    """Takes the arguments of cpp_extension._jit_compile."""
    host, cuda, _, link_flags, includes = (list(each or []) for each in given[:5])
    common = [f"-DTORCH_EXTENSION_NAME={name}", *(f"-I{os.path.abspath(p)}" for p in includes)]
    flags = [shlex.split(" ".join(each)) for each in (host, cuda, link_flags)]
    extension = Extension(
        name,
        [with_python_lines(Path(source).resolve()) for source in sources],
        common + flags[0],
        common + flags[1],
        flags[2],
        [flag for flag in common + flags[0] + flags[1] if flag.startswith(("-I", "-include"))],
    )
    is_python_module = named.get("is_python_module", given[9:10] == (True,))
    loader = sys.modules["torch.utils.cpp_extension"]._import_module_from_library
    return loader(name, str(build(extension)), is_python_module)


def take_over_builds() -> None:
    def patch(module: Any) -> None:
        usual = module._jit_compile

        def compile_either(name: str, sources: list[str], *given: Any, **named: Any) -> Any:
            with_cuda = any(map(is_cuda, sources)) or given[7:8] == (True,)
            return (load if with_cuda else usual)(name, sources, *given, **named)

        module._jit_compile = compile_either

    after_import("torch.utils.cpp_extension", patch)
