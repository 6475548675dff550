from contextlib import closing

import pytest

from pytest_cricket.core.records.messages import Prompt
from pytest_cricket.core.records.question import Question
from pytest_cricket.models import retrying
from pytest_cricket.models.catalog import Catalog
from pytest_cricket.replay.calls.ledger import Ledger, using
from pytest_cricket.replay.pacing import CallLimits, Pacer
from pytest_cricket.replay.storage.cassettes import Cassettes
from pytest_cricket.settings.loading import load_settings


class Asker:
    """Asks one source one question, as a run of its own would, without the cost of starting pytest."""

    def __init__(self, folder):
        self.folder = folder
        self.ledger = None

    def configure(self, text):
        (self.folder / "pyproject.toml").write_text(f"[tool.cricket]\nretries = 1\n{text}\n")

    def catalog(self, record):
        settings = load_settings({"record": record}, cwd=self.folder)
        cassettes = Cassettes(self.folder / "cassettes", record)
        return closing(Catalog(settings, cassettes, Pacer(CallLimits("the run")), None, lambda *_: False, 1))

    def __call__(self, spec, prompt=None, *, kind="text", trial=1, record="missing", **fields):
        prompt = prompt or Prompt(**{"question": "What is 2 plus 2?", **fields})
        with self.catalog(record) as catalog, using(Ledger("q", trial=trial)) as self.ledger:
            return catalog.model(spec).prepare(prompt, Question("q", prompt.question, kind=kind)).run()

    @property
    def stored(self):
        """The text of each cassette."""
        return [path.read_text() for path in sorted(self.folder.glob("cassettes/*/*.json"))]


@pytest.fixture
def ask(tmp_path):
    asker = Asker(tmp_path)
    asker.configure("")
    return asker


@pytest.fixture(autouse=True)
def _short_waits(monkeypatch):
    monkeypatch.setattr(retrying, "_FIRST_WAIT", 0.001)
