"""Slow modules are imported on first use, and only by the commands that need them."""

import subprocess
import sys

import pytest

FORMATS = {"feedparser", "trafilatura", "openpyxl", "markdown_it", "fastavro", "chardet"}
REPORT = (
    "import atexit, sys; atexit.register(lambda: print(*sys.modules));"
    "from streamterm.__main__ import main; main()"
)


def modules_of(shell, *arguments):
    command = [sys.executable, "-c", REPORT, *arguments]
    done = subprocess.run(command, cwd=shell.folder, env=shell.env, capture_output=True, check=True)
    return set(done.stdout.splitlines()[-1].decode().split())


def test_a_command_loads_no_other_commands_module(loaded):
    modules = modules_of(loaded, "top")
    assert "streamterm.cli.listing" in modules
    assert not modules & {"streamterm.cli.feeding", "streamterm.cli.watching", "numpy"}


def test_the_help_loads_nothing_that_only_a_running_command_needs(shell):
    slow = {"streamterm.api", "streamterm.sources", "numpy", "rich", "urllib3", "prometheus_client"}
    assert not modules_of(shell, "--help") & slow


@pytest.mark.parametrize("command", [["status"], ["search", "bridge"], ["rising"]])
def test_reading_loads_neither_kafka_nor_a_format(loaded, command):
    assert not modules_of(loaded, *command, "--format", "json") & {"kafka", "redis", *FORMATS}


@pytest.mark.parametrize(
    ("name", "content", "libraries"),
    [
        ("a.jsonl", '{"text": "The wind farm is new."}', set()),
        ("a.csv", "title,text\nWind,The wind farm is new.", set()),
        ("a.md", "The *wind farm* is new.", {"markdown_it"}),
    ],
)
def test_a_formats_library_is_loaded_only_for_that_format(shell, name, content, libraries):
    shell.write(name, content)
    assert modules_of(shell, "extract", name, "--format", "json") & FORMATS == libraries
