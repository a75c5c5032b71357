import json
import os
import subprocess
import sys


class Shell:
    """Runs the real command in a folder of its own, with none of the developer's settings."""

    def __init__(self, folder):
        self.folder = folder
        self.env = {k: v for k, v in os.environ.items() if not k.startswith("STREAMTERM_")}
        self.env |= {"STREAMTERM_TIMEZONE": "UTC"}
        self.started = []

    def start(self, *arguments, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        process = subprocess.Popen(
            [sys.executable, "-m", "streamterm", *map(str, arguments)],
            cwd=self.folder,
            env=self.env,
            encoding="utf-8",
            **pipes | options,
        )
        self.started.append(process)
        return process

    def __call__(self, *arguments, stdin="", status=0):
        process = self.start(*arguments)
        out, err = process.communicate(stdin, timeout=120)
        assert process.returncode == status, err
        assert "Traceback" not in err
        return subprocess.CompletedProcess([], status, out, err)

    def json(self, *arguments, **options):
        lines = self(*arguments, "--format", "json", **options).stdout.splitlines()
        return [json.loads(line) for line in lines]

    def error(self, *arguments, status=1, **options):
        done = self(*arguments, status=status, **options)
        assert done.stdout == ""
        (line,) = done.stderr.splitlines()
        return line

    def write(self, name, *records):
        lines = [r if isinstance(r, str) else json.dumps(r) for r in records]
        (self.folder / name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
