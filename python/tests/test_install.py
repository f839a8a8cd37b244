import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parent.parent


@pytest.mark.parametrize("source", ["./checkout/python", "git+{}#subdirectory=python"])
def test_pip_installs_the_typed_package(source):
    shutil.copytree(PACKAGE, "checkout/python")
    git = [
        "git",
        "-C",
        "checkout",
        "-c",
        "user.name=t",
        "-c",
        "user.email=t@example.com",
    ]
    for command in (["init"], ["add", "."], ["commit", "-m", "Begin"]):
        subprocess.run([*git, *command], check=True)

    pip = [sys.executable, "-m", "pip", "install", "--target=site"]
    offline = ["--no-index", "--no-deps", "--no-build-isolation"]
    subprocess.run(
        [*pip, *offline, source.format(Path("checkout").absolute().as_uri())],
        check=True,
    )

    program = """
import sys, wattflow
assert "pandas" not in sys.modules
assert all(getattr(wattflow, name) for name in wattflow.__all__)
print(wattflow.__file__)"""
    found = subprocess.check_output(
        [sys.executable, "-c", program],
        env={**os.environ, "PYTHONPATH": "site"},
        text=True,
    )
    assert Path(found.strip()).parent.samefile("site/wattflow")
    assert Path("site/wattflow/py.typed").exists()
