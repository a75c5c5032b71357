"""Runs the examples in the README and docs/. Each page is one script, in a folder of its own.

```sh, ```python   are run, in order. A Python block is a program of its own.
```sh servers      is run with STREAMTERM_KAFKA, _STORE and _NAMESPACE set. So is ```python servers.
```sh norun        is not run, but its streamterm lines must parse. ```python norun must compile.
```text output     is what the block before it must print, but for times that depend on the clock.
                   A line of only … stands for any lines. A plain ```text is not compared.

A command that runs until it is stopped gets SIGTERM a moment after it has started, and must exit
with 0. If its line ends in &, it runs until the end of its block.
"""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from difflib import ndiff
from itertools import dropwhile, groupby
from pathlib import Path
from typing import NamedTuple

import pytest

from streamterm.cli import cli
from tests.servers import ROOT, exclusive
from tests.shell import closed_port

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
FENCE = re.compile(r"^( *)```(\w*) *(.*)\n([\s\S]*?)^\1```", re.MULTILINE)
# Servers that the test did not start, and that a developer may have running.
FOREIGN = re.compile(r":9092\b|:6379\b|redis://localhost")
CLOCK = re.compile(r"^\d\d:\d\d:\d\d(?= )|(?<=ended )[\d,]+(?= days ago)|(?<=last run ).* s(?=;)")
HEADING = "=== block"


class Block(NamedTuple):
    language: str
    marker: str
    code: str
    shown: str | None = None


def blocks_of(page):
    found = FENCE.findall(page.read_text(encoding="utf-8"))
    assert not {"bash", "shell", "console", "py"} & {fence[1] for fence in found}
    blocks = []
    for indent, language, marker, indented in found:
        code = re.sub(rf"(?m)^{indent}", "", indented)
        if language in ("sh", "python"):
            blocks.append(Block(language, marker, code))
        elif marker == "output":
            assert blocks[-1].marker != "norun" and blocks[-1].shown is None
            blocks[-1] = blocks[-1]._replace(shown=code)
    assert {block.marker for block in blocks} <= {"", "servers", "norun"}
    return blocks


def commands_in(code):
    """The arguments of each streamterm command."""
    for line in code.replace("\\\n", " ").splitlines():
        if "streamterm " not in line:
            continue
        words = shlex.shlex(line, posix=True, punctuation_chars=True)
        words.whitespace_split = True
        for _, group in groupby(words, key=lambda word: bool(word.strip("();<>|&"))):
            command = list(dropwhile(re.compile(r"\w+=").match, group))
            if command and Path(command[0]).name == "streamterm":
                yield command[1:]


def parse(arguments):
    if not {"--help", "--version"} & set(arguments):
        at = next((n for n, word in enumerate(arguments) if word in cli.commands), None)
        assert at is not None, f"no command in {arguments}"
        name = arguments[at]
        cli.make_context("streamterm", arguments[: at + 1])
        cli.commands[name].make_context(name, arguments[at + 1 :])


def script_of(number, block, servers):
    if block.language == "python":
        code = f"python - <<'END_OF_BLOCK'\n{block.code}END_OF_BLOCK\n"
    else:
        code = re.sub(r"(?m)^streamterm (.*?) +&( +#.*)?$", r"begin \1", block.code) + "finish\n"
    last_line = block.shown.splitlines()[-1].strip("…") if block.shown else ""
    code = f"block '{HEADING} {number}' {shlex.quote(last_line)}\n{code}"
    if block.marker != "servers":
        return code
    variables = shlex.join(f"{name}={value}" for name, value in servers.items())
    return f"export {variables}\n{code}unset {' '.join(servers)}\n"


def run(blocks, shell, servers=None):
    for name in ("examples", "deploy"):
        shutil.copytree(ROOT / name, shell.folder / name)
    (shell.folder / ".venv").symlink_to(sys.prefix)
    assert not [block for block in blocks if FOREIGN.search(block.code)], "mark these norun"
    script = (ROOT / "tests/docs.sh").read_text()
    script += "".join(script_of(number, block, servers) for number, block in enumerate(blocks))
    log = shell.folder / ".output"
    # One page at a time, since examples listen on fixed ports.
    with exclusive("examples"), closed_port() as nowhere, log.open("w") as output:
        # The proxy keeps an example from reaching any other machine.
        env = dict.fromkeys(("http_proxy", "https_proxy"), f"http://{nowhere}")
        env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        page = subprocess.Popen(
            ["bash", "-c", script],
            cwd=shell.folder,
            env=shell.env | env,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        try:
            page.wait(240)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(page.pid, signal.SIGKILL)
    return page.returncode, log.read_text(encoding="utf-8", errors="replace")


def comparable(output):
    """The lines as a terminal would have them, without the times that depend on the clock."""
    lines = [
        f"00:00:00 {json.loads(line)['message']}" if line.startswith('{"time": "') else line
        for line in output.strip("\n").splitlines()
    ]
    lines = [CLOCK.sub("CLOCK", line) for line in lines]
    # A pipe's scorer announces itself only if it has a turn before the pipe ends.
    return [line for line in lines if line != "CLOCK Scoring."]


def differences(blocks, output):
    """A diff for each block that printed something other than the page shows."""
    _, *outputs = re.split(rf"{HEADING} \d+\n", output)
    for block, printed in zip(blocks, outputs, strict=True):
        if block.shown is not None:
            shown, real = comparable(block.shown), comparable(printed)
            pattern = "".join(
                "(.*\n)*" if line == "…" else f"{re.escape(line)}\n" for line in shown
            )
            if not re.fullmatch(pattern, "".join(f"{line}\n" for line in real)):
                yield block.code + "\n".join(ndiff(shown, real))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_example_parses(page):
    for block in blocks_of(page):
        if block.language == "python":
            compile(block.code, page.name, "exec")
        elif block.marker == "norun":
            for arguments in commands_in(block.code):
                parse(arguments)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_example_runs(page, shell, namespace, request):
    blocks = [block for block in blocks_of(page) if block.marker != "norun"]
    servers = skipped = None
    if any(block.marker for block in blocks):
        try:
            servers = {
                "STREAMTERM_KAFKA": request.getfixturevalue("kafka_server").address,
                "STREAMTERM_STORE": request.getfixturevalue("redis_server").address,
                "STREAMTERM_NAMESPACE": namespace,
            }
        except pytest.skip.Exception as error:
            blocks, skipped = [block for block in blocks if not block.marker], error
    status, output = run(blocks, shell, servers)
    assert status == 0, output[-3000:]
    assert "Traceback" not in output
    wrong = "\n\n".join(differences(blocks, output))
    assert not wrong, wrong
    if skipped:
        raise skipped


@pytest.mark.parametrize(
    "code", ["streamterm top | cat\ntrue\n", "streamterm watch\n", "streamterm watch &\n"]
)
def test_a_failing_example_is_noticed(code, shell):
    status, output = run([Block("sh", "", code)], shell)
    assert status != 0
    assert "There is no store" in output


@pytest.mark.parametrize(
    ("shown", "is_right"),
    [
        ("This window ended 3 days ago.\n7 documents\nDone.\n", True),
        ("…\nDone.\n", True),
        ("This window ended 3 days ago.\n8 documents\nDone.\n", False),
        ("…\n7 documents\n", False),
    ],
)
def test_shown_output_is_compared_with_the_real_one(shown, is_right, shell):
    code = "echo This window ended 1,000 days ago.; echo 7 documents; echo Done. >&2\n"
    blocks = [Block("sh", "", "echo Earlier.\n"), Block("sh", "", code, shown)]
    status, output = run(blocks, shell)
    assert (status, not any(differences(blocks, output))) == (0, is_right)


def test_the_tutorial_shows_the_output_of_every_command_that_it_runs():
    blocks = [block for block in blocks_of(ROOT / "docs/tutorial.md") if not block.marker]
    assert blocks and all(block.shown for block in blocks)


def test_commands_are_found_wherever_they_stand():
    code = "A=1 .venv/bin/streamterm top 'a b' > x && cat x | streamterm \\\n feed - # streamterm x"
    assert list(commands_in(code)) == [["top", "a b"], ["feed", "-"]]


def test_the_manual_has_every_command_and_option():
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    for name, command in cli.commands.items():
        assert f"streamterm {name}" in manual
        own = [parameter for parameter in command.params if parameter.expose_value]
        assert all(p.opts[0] in manual for p in own if p.opts[0].startswith("--")), name
