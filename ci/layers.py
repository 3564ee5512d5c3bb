"""Checks that includes go one way between folders, and that no files depend on each other.

A unit is a header with the source of its name. docs/architecture.md has the layers. Calls between
files are read from the objects in build/.
"""

import graphlib
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
HARNESS = "base case runner target execute search finding report cli"
LAYERS = ["reference", "reference/*", *(f"harness/{name}" for name in HARNESS.split()), "fuzz"]


def layer(path: Path) -> str:
    top, folder = path.parts[:2]
    return top if top == "fuzz" or folder == path.name else f"{top}/{folder}"


def rank(name: str) -> int:
    return LAYERS.index("reference/*" if name.startswith("reference/") else name)


def may_use(user: Path, used: Path) -> bool:
    # A repro carries all but three folders of the runner. Nothing outside a family knows it.
    left_out = ("trace", "lockstep", "symbolic")
    is_carried = layer(user) == "harness/runner" and user.parts[2] not in left_out
    if is_carried or layer(used).startswith("reference/"):
        return layer(user) == layer(used)
    return rank(layer(used)) <= rank(layer(user))


def includes(path: Path) -> list[Path]:
    """Those that are the project's own, from the root."""
    names = re.findall(r'^#include "([^"]+)"', (ROOT / path).read_text(), re.MULTILINE)
    found = [(base / name).resolve() for name in names for base in (ROOT, (ROOT / path).parent)]
    return [each.relative_to(ROOT) for each in found if each.is_file()]


def calls() -> dict[Path, set[Path]]:
    """For each source file of the harness, those that define what it uses."""
    homes: dict[str, Path] = {}
    uses: dict[Path, set[str]] = {}
    for built in (ROOT / "build/harness/CMakeFiles").glob("*.dir/**/*.c.o"):
        source = Path("harness", str(built.with_suffix("")).partition(".dir/")[2])
        listed = subprocess.check_output(["nm", "-g", built], text=True)
        for kind, name in re.findall(r"(\w) (nf_\w+)", listed) * (ROOT / source).exists():
            if kind == "U":
                uses.setdefault(source, set()).add(name)
            else:
                homes[name] = source
    return {source: {homes[n] for n in names if n in homes} for source, names in uses.items()}


def main() -> int:
    problems = []
    units: dict[Path, set[Path]] = {}
    for top in ("reference", "harness", "fuzz"):
        for path in (each.relative_to(ROOT) for each in sorted((ROOT / top).rglob("*.[ch]"))):
            for used in includes(path):
                if not may_use(path, used):
                    problems.append(f"{path} may not include {used}")
                if used.with_suffix("") != path.with_suffix(""):
                    units.setdefault(path.with_suffix(""), set()).add(used.with_suffix(""))
    for source in (ROOT / "kernels").rglob("*.c*"):
        used_by_kernel = includes(source.relative_to(ROOT))
        problems += [
            f"{source} may not include {p}" for p in used_by_kernel if p.parts[0] != "kernels"
        ]
    for verb, graph in (("include", units), ("call", calls())):
        try:
            graphlib.TopologicalSorter(graph).prepare()
        except graphlib.CycleError as error:
            problems.append(f"these {verb} each other: " + ", ".join(map(str, error.args[1])))
    sys.stderr.writelines(f"{problem}\n" for problem in problems)
    return int(bool(problems))


if __name__ == "__main__":
    sys.exit(main())
