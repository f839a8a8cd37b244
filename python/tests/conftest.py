"""The tests run the real starter, which WATTFLOW_STARTER names or the PATH has."""

import os
import shutil

import pytest


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    """Give each test a working folder, a state folder and ports of its own."""
    starter = shutil.which(os.environ.get("WATTFLOW_STARTER", "starter"))
    assert starter, "build the starter, and name it in WATTFLOW_STARTER"
    for name in [name for name in os.environ if name.startswith("WATTFLOW_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("WATTFLOW_STARTER", os.path.abspath(starter))
    monkeypatch.setenv("WATTFLOW_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("WATTFLOW_PORT", "0")
    monkeypatch.setenv("WATTFLOW_UI_PORT", "0")
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
