"""Builds a shared library from the PTX of a Triton kernel."""

import re
from pathlib import Path

import triton

from for_torch import builds

LOADER = "nf_load_unit"


def with_whole_statements(ptx: str) -> str:
    """Triton 3.9 counts the lines of its own inline assembly as if they were the user's."""

    def first_only(block: re.Match[str]) -> str:
        head, found, rest = block[0].partition(".loc")
        return head + found + re.sub(r"\.loc\s.*", "", rest)

    return re.sub(r"(?s)// begin inline asm.*?// end inline asm", first_only, ptx)


def with_users_lines(ptx: str) -> str:
    """Triton gives the line in its own library, and the callers in a comment or as inlined_at."""
    files = re.findall(r'^\s*\.file\s+(\d+) "(.*)"', ptx, re.MULTILINE)
    own = {Path(path).name: n for n, path in files if not path.startswith(triton.__path__[0])}
    moved: dict[str, str] = {}

    def innermost(match: re.Match[str]) -> str:
        places = re.findall(r"(?:// |@\[ )(?:[^@]*/)?([^@/]+?):(\d+):(\d+)", match[0])
        found = [
            f".loc {own[name]} {line} {column}" for name, line, column in places if name in own
        ]
        found += [
            moved[at] for at in re.findall(r"inlined_at (\d+ \d+ \d+)", match[0]) if at in moved
        ]
        moved[match[1]] = found[0] if found else match[0]
        return moved[match[1]]

    return re.sub(r"\.loc\s+(\d+ \d+ \d+).*", innermost, ptx)


def with_any_store_winning(ptx: str) -> str:
    """Shared memory is the compiler's, which lets each warp that holds a result store it.

    Two volatile stores are no race; one and a plain read still are.
    """
    return re.sub(r"\bst\.shared\b", "st.volatile.shared", ptx)


def kernel_library(ptx: str) -> Path:
    ptx = with_any_store_winning(with_users_lines(with_whole_statements(ptx)))
    return builds.from_c(
        "",
        [*builds.LIBRARY, "-x", "c", "-"],
        ptx,
        lambda: builds.run(builds.translator(), LOADER, "", given=ptx),
    )
