"""One temporary kernel cache for a test session, and no compiling unless a test asks for it."""

import os
import shutil
import sys
import tempfile

import pytest


def pytest_configure(config):
    # xdist workers and subprocesses inherit the environment that the first process sets.
    if not hasattr(config, "workerinput"):
        folder = tempfile.mkdtemp(prefix="kinodyn-test-cache-")
        config.add_cleanup(lambda: shutil.rmtree(folder, ignore_errors=True))
        chosen = os.environ.get("KINODYN_CC", "")
        os.environ["KINODYN_TEST_CC"] = "" if chosen == "none" else chosen
        os.environ["KINODYN_CACHE"] = folder
        os.environ["KINODYN_CC"] = "none"
    config.addinivalue_line("filterwarnings", "ignore:.*KINODYN_CC is none")


def pytest_sessionfinish():
    if kernels := sys.modules.get("kinodyn.kernels"):
        kernels.stop_builds()


@pytest.fixture
def compiling(monkeypatch):
    """Kernels made in this test, or in its subprocesses, are compiled into the session's cache."""
    monkeypatch.setenv("KINODYN_CC", os.environ["KINODYN_TEST_CC"])
