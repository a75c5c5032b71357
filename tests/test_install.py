import subprocess
import sys
import zipfile

from tests.servers import ROOT


def test_a_wheel_holds_the_sample_the_scripts_and_the_page(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    (path,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(path) as wheel:
        held = {name for name in wheel.namelist() if ".dist-info/" not in name}
    for pattern in ("sample/*.jsonl", "store/lua/*", "web/static/*", "py.typed", "**/*.py"):
        files = {file.relative_to(ROOT).as_posix() for file in ROOT.glob(f"streamterm/{pattern}")}
        assert files, pattern
        assert files <= held
    assert all(name.startswith("streamterm/") for name in held)
