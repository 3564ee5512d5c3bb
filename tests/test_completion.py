"""Shell completion: what nanfuzz offers, and what a Tab does in a real shell."""

import os
import pty
import re
import select
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import Nanfuzz

PROJECT = "format: 1\ntargets:\n  rows/widest: {file: rows.c, function: f, op: max}\n"

# Each shell with none of the user's settings, and the line that the manual gives for it.
SHELLS = {
    "bash": (["--norc", "--noprofile"], 'eval "$(nanfuzz completion bash)"'),
    "zsh": (
        ["-f"],
        'bindkey -e; autoload compinit; compinit -uD; eval "$(nanfuzz completion zsh)"',
    ),
    "fish": (["--no-config", "--private"], "nanfuzz completion fish | source"),
}

# What is typed, and the arguments after a Tab.
TABS = {
    "conf": "conform",
    "fuzz --stop": "fuzz|--stop-on-first",
    "fuzz --op logsu": "fuzz|--op|logsumexp",
    "fuzz --op=logsu": "fuzz|--op=logsumexp",
    "fuzz --dtype f32,bf": "fuzz|--dtype|f32,bf16",
    "conform --level=ex": "conform|--level=exhaustive",
    "fuzz --call 'k(x, n)' --contract c-": "fuzz|--call|k(x, n)|--contract|c-fmax",
    "fuzz --contract our": "fuzz|--contract|ours.json",
    "fuzz --known=our": "fuzz|--known=ours.json",
    "fuzz --out ou": "fuzz|--out|outputs",
    "fuzz two": "fuzz|two words.cu",
    "fuzz rows/": "fuzz|rows/widest",
    "fuzz thr": "fuzz|thrust",
    "fuzz --seed our": "fuzz|--seed|our",
}


def answer(nanfuzz: Nanfuzz, *words: str) -> tuple[str, list[str]]:
    done = nanfuzz.text("completion", "bash", "--", *words)
    assert (done.returncode, done.stderr) == (0, "")
    paths, *lines = done.stdout.splitlines()
    return paths, [line.split("\t")[0] for line in lines]


def offers(nanfuzz: Nanfuzz, *words: str) -> list[str]:
    return answer(nanfuzz, *words)[1]


def test_it_offers_the_commands_and_options_of_the_help(nanfuzz: Nanfuzz) -> None:
    commands = re.findall(r"^  nanfuzz (\w+)", nanfuzz.text("--help").stdout, re.MULTILINE)
    assert offers(nanfuzz, "") == commands and "completion" in commands
    for command in commands:
        listed = re.findall(r"^  (--[\w-]+)", nanfuzz.text(command, "--help").stdout, re.MULTILINE)
        assert offers(nanfuzz, command, "-") == listed


@pytest.mark.parametrize(
    ("command", "option", "some"),
    [
        ("fuzz", "op", "max adaptive-maxpool fold"),
        ("fuzz", "dtype", "f32 f8e5m2 u64"),
        ("fuzz", "index-type", "i8 u64"),
        ("fuzz", "value-type", "f32 i8"),
        ("fuzz", "outputs", "value index"),
        ("fuzz", "takes", "all-axes empty"),
        ("fuzz", "contract", "numpy cxx"),
        ("fuzz", "device", "cpu cuda opencl"),
        ("fuzz", "races", "some all none"),
        ("fuzz", "judge", "cpu device"),
        ("fuzz", "engine", "libfuzzer afl"),
        ("fuzz", "feedback", "edges comparisons none"),
        ("fuzz", "fail-on", "hazard violation"),
        ("conform", "level", "quick full exhaustive"),
        ("bench", "axes", "all"),
    ],
)
def test_it_offers_values_that_are_taken(
    nanfuzz: Nanfuzz, command: str, option: str, some: str
) -> None:
    values = offers(nanfuzz, command, f"--{option}", "")
    assert set(some.split()) <= set(values) and len(set(values)) == len(values)
    # Options are read in order, so the one that is refused comes after all that are taken.
    done = nanfuzz.text(command, *(f"--{option}={value}" for value in values), "--last")
    assert "has no option --last" in done.stderr


def test_operands_go_by_their_place(nanfuzz: Nanfuzz) -> None:
    nanfuzz.write("nanfuzz.yaml", PROJECT)
    paths, targets = answer(nanfuzz, "replay", "--op", "max", "--json", "")
    assert paths == "files" and {"rows/widest", "faults", "numpy"} <= set(targets)
    assert answer(nanfuzz, "replay", "faults", "--op=max", "") == ("files", [])
    assert answer(nanfuzz, "diff", "faults", "fix") == ("files", ["fixed"])
    assert answer(nanfuzz, "accept", "") == ("folders", [])
    assert answer(nanfuzz, "accept", "out", "") == ("none", [])
    assert answer(nanfuzz, "fuzz", "--", "--o") == ("files", [])
    assert offers(nanfuzz, "completion", "") == list(SHELLS)


def test_bad_words_offer_nothing(nanfuzz: Nanfuzz) -> None:
    for words in (["frob", ""], ["fuzz", "--frob="], ["fuzz", "--json="], ["init", "--op=m"]):
        assert answer(nanfuzz, *words) == ("none", [])
    nanfuzz.write("nanfuzz.yaml", "targets: [")
    assert offers(nanfuzz, "fuzz", "faul") == ["faults"]
    done = nanfuzz.text("completion", "csh")
    assert done.returncode == 2 and "bash, zsh, fish" in done.stderr


class Terminal:
    def __init__(self, command: list[str], folder: Path, env: dict[str, str]) -> None:
        self.fd, theirs = pty.openpty()
        self.shell = subprocess.Popen(
            ["setsid", "--ctty", *command],
            cwd=folder,
            env=env,
            stdin=theirs,
            stdout=theirs,
            stderr=theirs,
        )
        os.close(theirs)

    def type(self, keys: str) -> str:
        """Returns what the line prints between << and >>, once the next prompt is there."""
        os.write(self.fd, keys.encode())
        seen = b""
        while not (found := re.search(rb"<<(.*)>>.*ready>", seen, re.DOTALL)):
            assert select.select([self.fd], [], [], 60)[0], seen
            seen += os.read(self.fd, 4096)
        return found[1].decode()

    def close(self) -> None:
        self.shell.kill()
        self.shell.wait()
        os.close(self.fd)


@pytest.mark.parametrize("shell", SHELLS)
def test_a_tab(nanfuzz: Nanfuzz, shell: str) -> None:
    if not shutil.which(shell):
        pytest.skip(f"there is no {shell}")
    for name in ("ours.json", "two words.cu", "outputs/run.json"):
        nanfuzz.write(name, "")
    nanfuzz.write("nanfuzz.yaml", PROJECT)
    nanfuzz.write("show.sh", 'shift; IFS="|"; echo "<<$*>>"')
    options, loading = SHELLS[shell]
    prompt = "function fish_prompt; echo ready'>'; end" if shell == "fish" else "PS1=ready'>'"
    path = f"{nanfuzz.program.parent}:{os.environ['PATH']}"
    env = {"PATH": path, "HOME": str(nanfuzz.folder), "TERM": "xterm"}
    terminal = Terminal([shell, *options, "-i"], nanfuzz.folder, env)
    try:
        assert terminal.type(f"{loading}; {prompt}; sh show.sh . loaded\n") == "loaded"
        # Ctrl-A goes to the line's start.
        got = {text: terminal.type(f"nanfuzz {text}\t\x01sh show.sh \n") for text in TABS}
    finally:
        terminal.close()
    assert {text: words.rstrip("/") for text, words in got.items()} == TABS  # zsh drops that


def test_the_scripts_are_installed_where_shells_look(nanfuzz: Nanfuzz) -> None:
    install = ["cmake", "--install", nanfuzz.prefix, "--prefix", nanfuzz.folder]
    subprocess.run([*install, "--component", "completion"], check=True, capture_output=True)
    places = {
        "bash": "bash-completion/completions/nanfuzz",
        "zsh": "zsh/site-functions/_nanfuzz",
        "fish": "fish/vendor_completions.d/nanfuzz.fish",
    }
    for shell, place in places.items():
        script = nanfuzz.text("completion", shell).stdout
        assert f"completion {shell} --" in script
        assert (nanfuzz.folder / "share" / place).read_text() == script
