"""A user's project in a temporary folder, with small banks and a model that can add."""

import json
import re
import subprocess
import sys
from xml.etree import ElementTree

# Other installed plugins slow each run and are not what is being tested.
PLUGINS = ("-p", "pytest_cricket.plugin", "-p", "xdist.plugin", "-p", "syrupy", "--disable-plugin-autoload")
# At the end of each run this one searches the whole interpreter for garbage, which takes longer than most runs.
PLUGINS += ("-p", "no:unraisableexception")


def sums(count, **extra):
    """Number questions. Question n has the answer 2n and its own page."""
    return [
        {
            "id": f"q{n}",
            "question": f"What is {n} plus {n}?",
            "answer": 2 * n,
            "context": f"Twice {n} is {2 * n}.",
            "source": f"pages/{n}",
            **extra,
        }
        for n in range(count)
    ]


def number_of(text):
    return int(re.search(r"What is (\d+) plus", text)[1])


def reader(seen):
    """A model that is right when it has a context and wrong when not, and a judge that looks for the answer."""
    if seen.judging:
        expected, reply = (re.search(f'{label}: "(.*)"', seen.prompt)[1] for label in ("Expected answer", "Reply"))
        return json.dumps({"reason": "compared", "verdict": "correct" if expected in reply else "wrong"})
    if "plus" not in seen.prompt:
        return "It is Paris."
    return json.dumps({"number": 2 * number_of(seen.prompt) + ("Context" not in seen.prompt)})


class Project:
    def __init__(self, pytester):
        self.pytester = pytester
        self.path = pytester.path
        self.settings("")

    def write(self, name, text):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    def settings(self, text):
        self.write("pyproject.toml", f"[tool.pytest.ini_options]\n[tool.cricket]\n{text}\n")

    def conftest(self, source):
        self.pytester.makeconftest(source)

    def bank(self, rows, name="banks/sums.jsonl"):
        return self.write(name, "".join(json.dumps(row) + "\n" for row in rows))

    def run(self, *words, process=False):
        """Run pytest with both reports on. `process` is for what must not share this interpreter."""
        for stale in ("run.json", "junit.xml"):
            (self.path / stale).unlink(missing_ok=True)
        # Bytecode outlives an edit that keeps a file's size and falls in the same second.
        for compiled in self.path.rglob("*.pyc"):
            compiled.unlink()
        start = self.pytester.runpytest_subprocess if process else self.pytester.runpytest_inprocess
        return Ran(start(*PLUGINS, "--cricket-json=run.json", "--junitxml=junit.xml", *words), self.path)

    def start(self, *words):
        command = [sys.executable, "-m", "pytest", *PLUGINS, "--cricket-json=run.json", *words]
        return subprocess.Popen(command, cwd=self.path, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)

    @property
    def cassettes(self):
        return sorted((self.path / "cassettes").rglob("*.json"))


class Ran:
    def __init__(self, outcome, folder):
        self.code = outcome.ret
        self.output = f"{outcome.stdout.str()}\n{outcome.stderr.str()}"
        #: With line breaks undone, for finding a sentence that the terminal wrapped.
        self.text = " ".join(self.output.split())
        report, junit = folder / "run.json", folder / "junit.xml"
        self.report = json.loads(report.read_text()) if report.exists() else None
        self.junit = ElementTree.parse(junit).getroot() if junit.exists() else None

    @property
    def results(self):
        return self.report["results"]

    @property
    def outcomes(self):
        return [result["outcome"] for result in self.results]

    @property
    def replies(self):
        return [result["reply"] for result in self.results]

    @property
    def gates(self):
        return {(gate["name"], gate["context"]): gate["status"] for gate in self.report["gates"]}

    def summary(self, context):
        (found,) = (each for each in self.report["summaries"] if each["context"] == context)
        return found

    @property
    def junit_failures(self):
        return [case.get("name") for case in self.junit.iter("testcase") if case.find("failure") is not None]
