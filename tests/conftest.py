import os
import sys
from importlib import import_module
from pathlib import Path

import pytest

from tests.support.project import Project, reader
from tests.support.provider import FakeProvider


@pytest.fixture(scope="session")
def reference_data():
    """The folder of real scorecards, replies and labels, which is not part of the repository."""
    folder = os.environ.get("CRICKET_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("set CRICKET_TEST_DATA to the reference data folder")
    return Path(folder).resolve()


@pytest.fixture(autouse=True)
def _no_real_provider(monkeypatch):
    """No test may reach a provider with a developer's own key."""
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "ANTHROPIC_", "GEMINI_", "GOOGLE_API", "PERPLEXITY_")):
            monkeypatch.delenv(name)


@pytest.fixture
def project(pytester, monkeypatch):
    # pytester forgets each module that a run imports. The SDKs are slow to import again, and pydantic cannot be.
    monkeypatch.setattr("_pytest.pytester.SysModulesSnapshot.restore", lambda _: _forget_modules_in(pytester.path))
    # Under -n, plugins in the inner run would take themselves for workers, and syrupy would skip its checks.
    monkeypatch.delenv("PYTEST_XDIST_WORKER", raising=False)
    import_module("pytest_cricket.plugin.startup")
    return Project(pytester)


@pytest.fixture
def server(monkeypatch):
    """Every built-in provider, served on loopback by a model that can read."""
    # It speaks plain HTTP, and every new client would spend longer loading certificates than on its call.
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.setenv("SSL_CERT_DIR", str(Path(__file__).parent / "support"))
    with FakeProvider(reader) as provider:
        for name, value in provider.environment.items():
            monkeypatch.setenv(name, value)
        yield provider


@pytest.fixture
def forget_keys(monkeypatch):
    def forget():
        for name in [name for name in os.environ if name.endswith("_API_KEY")]:
            monkeypatch.delenv(name)

    return forget


def _forget_modules_in(folder):
    for name, module in list(sys.modules.items()):
        if name == "conftest" or str(vars(module).get("__file__")).startswith(str(folder)):
            del sys.modules[name]
