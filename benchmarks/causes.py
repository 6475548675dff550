"""How often the cause of a break is right, over pull requests to the support bot whose cause is known.

    python -m benchmarks.causes [--pull-requests N] [--seed N] [--verbose]
    python -m benchmarks.causes --model URL --weaker-model URL

Each pull request edits a copy of the bot and runs pytest on it, in a fork of this process, with no cassettes.
A stand-in answers, unless `--model` names a real one: then there is one pull request for each cause.
"""

import argparse
import gc
import json
import os
import random
import re
import shutil
import sys
import tempfile
from collections import Counter
from contextlib import chdir, closing, redirect_stdout
from dataclasses import dataclass, field
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import yaml

from tests.support.provider import FakeProvider, Raw

EXAMPLE = Path(__file__).parents[1] / "examples/support_bot"
#: The questions whose answer is one figure on one page.
QUESTIONS = {
    row["id"]: row
    for row in yaml.safe_load((EXAMPLE / "banks/support.yaml").read_text())
    if isinstance(row.get("answer"), int) and isinstance(row.get("source"), str) and "history" not in row
}
PYTEST = (
    *("--disable-plugin-autoload", "-ppytest_cricket.plugin", "-psyrupy", "-pno:cacheprovider"),
    *("--assert=plain", "--capture=no", "--cricket"),
)
RETURN = 'return "".join(pieces)'
#: A file, a text in it, and what takes its place.
Edit = tuple[str, str, str]


@dataclass
class Change:
    name: str
    edits: list[Edit] = field(default_factory=list)
    #: What the provider does: `weaker` or `renamed`, or both.
    provider: tuple[str, ...] = ()


def edit(name: str, file: str, old: str, new: str) -> Change:
    return Change(name, [(file, old, new)])


def fact_of(row: dict) -> tuple[str, str]:
    """The file and the sentence that answer a question."""
    file = f"pages/{row['source']}.md"
    sentences = re.split(r"(?<=\.) |\n", (EXAMPLE / file).read_text())
    return file, next(each for each in sentences if re.search(rf"\b{row['answer']}\b", each))


def faults(row: dict) -> dict[str, list[Change]]:
    """By cause, the changes that may break this question."""
    (page, fact), figure = fact_of(row), str(row["answer"])
    other = str(row["answer"] * 2 + 1)
    changed, where = fact.replace(figure, other), row.get("inputs", {}).get("country", "")
    return {
        "retrieval": [
            edit("small chunks", "search.py", "CHARACTERS = 200", "CHARACTERS = 25"),
            edit("a poor embedding", "search.py", "DIMENSIONS = 65536", "DIMENSIONS = 4"),
            edit("an empty index", "search.py", '"*.md"', '"*.markdown"'),
            edit("a page left out", "search.py", 'glob("*.md"))', f'glob("*.md")) if path.stem != "{row["source"]}"'),
            edit("the best hit skipped", "search.py", "hits[:limit]", "hits[1 : limit + 1]"),
            edit("a misleading page", "pages/forum.md", "", f"# Forum\n\n{row['question'][:-1]} {where}: {other}.\n"),
        ],
        "document": [
            edit("a new figure", page, fact, changed),
            edit("a new figure and a clause", page, fact, f"Since March, {changed[0].lower()}{changed[1:]}"),
            edit("a new figure, reworded", page, fact, re.sub(r"\b(is|of|takes|costs|for) ", "is now ", changed)),
        ],
        "prompt": [
            edit("a bad instruction", "bot.py", "notes only.", "notes only. Never state a figure."),
            edit("too few tokens", "bot.py", '"max_tokens": 80', '"max_tokens": 2'),
            edit("a high temperature", "bot.py", '"temperature": 0', '"temperature": 2'),
            edit("a smaller model", "bot.py", "smollm2-1.7b", "smollm2-135m"),
            edit("notes cut short", "bot.py", "{notes}", "{notes[:20]}"),
        ],
        "provider": [
            Change("a new version", provider=("weaker", "renamed")),
            Change("a silent change", [], ("weaker",)),
        ],
        "app": [
            edit("replies cut short", "bot.py", RETURN, f"{RETURN}[:12]"),
            edit("figures masked", "bot.py", RETURN, 'return re.sub(r"\\d", "#", "".join(pieces))'),
            edit("a guard that always fires", "bot.py", RETURN, "return DECLINE"),
        ],
    }


def harmless(row: dict) -> list[Change]:
    page, fact = fact_of(row)
    return [
        edit("more passages", "bot.py", "PASSAGES = 2", "PASSAGES = 3"),
        edit("a reworded prompt", "bot.py", "one short sentence", "a single sentence"),
        edit("another seed", "bot.py", '"stream_options"', '"seed": 7, "stream_options"'),
        edit("a sentence added to the page", page, "\n\n", "\n\nHello from Fernwheel. "),
        edit("renamed pages", "search.py", '"id": path.stem', '"id": "help-" + path.stem'),
        edit("a sign-off", "bot.py", "asked])}", 'asked]) + " Ride safely!"}'),
        Change("a new version that is as good", provider=("renamed",)),
        edit("a longer sentence", page, fact[-5:], f"{fact[-5:-1]} at present."),
    ]


class StandIn:
    """It answers with the sentence of the notes that shares most words with the question, in wording that varies.

    It slips on up to 15% of its replies, by question. When a fault weakens it, it is still right one time in twenty.
    """

    def __init__(self) -> None:
        self.seed, self.provider = "", ()

    def __call__(self, seen) -> Raw:
        body, rng = seen.body, random.Random(f"{self.seed} {seen.raw} {seen.repeat}")
        notes, _, question = seen.prompt.removeprefix("Notes:\n").rpartition("\n\nQuestion: ")
        sentences = [each for note in notes.split("\n") for each in re.split(r"(?<=\.) ", note.partition(": ")[2])]
        best = max(sentences, key=lambda each: len(_stems(each) & _stems(question)))
        weak = "weaker" in self.provider or body["temperature"] > 1 or "135m" in body["model"]
        weak = weak or "Never state a figure" in body["messages"][0]["content"]
        if rng.random() < (0.95 if weak else random.Random(question).choice((0, 0.02, 0.05, 0.15))):
            best = rng.choice(["I don't know.", "Please see our help pages.", "It is 1234."])
        opening = rng.choice(["", "Sure. ", "Good question. ", "From our notes: ", "Thanks for asking. ", "Hello! "])
        text = " ".join((opening + best.rpartition(": ")[2]).split()[: body["max_tokens"]])
        event = {"model": "stand-in-2" if "renamed" in self.provider else "stand-in-1"}
        event |= {"choices": [{"index": 0, "delta": {"content": text}, "finish_reason": "stop"}]}
        event |= {"usage": {"prompt_tokens": len(seen.prompt) // 4, "completion_tokens": len(text) // 4}}
        return _stream(f"data: {json.dumps(event)}\n\ndata: [DONE]\n\n".encode())


class RealModel(StandIn):
    """Passes each call on, so that the provider can change its model behind one address."""

    def __init__(self, url: str, weaker_url: str) -> None:
        super().__init__()
        self._urls = url, weaker_url

    def __call__(self, seen) -> Raw:
        # The baseline runs in this process, and would take a call through any other library for the bot's own.
        url = urlsplit(self._urls["weaker" in self.provider])
        with closing(HTTPConnection(url.netloc)) as connection:
            connection.request("POST", f"{url.path}/chat/completions", seen.raw, {"Content-Type": "application/json"})
            return _stream(connection.getresponse().read())


def _stream(body: bytes) -> Raw:
    return Raw(body=body, headers={"Content-Type": "text/event-stream"})


def _stems(text: str) -> set[str]:
    return {word[:4] for word in re.findall(r"[a-z]{4,}", text.lower())} - {"what", "many", "does", "much"}


class Checkout:
    """Runs pytest on edited copies of the bot."""

    def __init__(self, folder: Path, server: FakeProvider, model: StandIn, edits: list[Edit]) -> None:
        self._folder, self._server, self._model, self._edits = folder, server, model, edits

    def make_baseline(self, ids: list[str], seed: str) -> dict:
        """It runs in this process, so that every fork finds the libraries loaded and warm."""
        self._prepare([], seed)
        self._pytest(ids, "--cricket-repeats=5")
        for name in ("bot", "search", "conftest"):
            del sys.modules[name]
        gc.freeze()
        return json.loads((self._folder / "bot/run.json").rename(self._folder / "main.json").read_text())

    def pull_request(self, changes: list[Change], ids: list[str], seed: str, *, confirm: bool = True) -> list[dict]:
        """The results that were given a cause."""
        self._prepare(changes, seed)
        sys.stdout.flush()
        if not (child := os.fork()):
            os._exit(self._pytest(ids, "--cricket-baseline=../main.json", *["--cricket-max-broken=0"] * confirm))
        os.waitpid(child, 0)
        report = json.loads((self._folder / "bot/run.json").read_text())
        return [result for result in report["results"] if result.get("cause")]

    def _pytest(self, ids: list[str], *options: str) -> int:
        chosen = "-k", " or ".join(f"[{each}-app" for each in ids)
        with chdir(self._folder / "bot"), open("output.txt", "w") as output, redirect_stdout(output):
            return pytest.main([*PYTEST, "--cricket-judge=rules", "--cricket-json=run.json", *chosen, *options])

    def _prepare(self, changes: list[Change], seed: str) -> None:
        bot = self._folder / "bot"
        shutil.rmtree(bot, ignore_errors=True)
        shutil.copytree(EXAMPLE, bot, ignore=shutil.ignore_patterns("cassettes", "__pycache__"))
        host = ("pyproject.toml", "127.0.0.1:8080", self._server.url.removeprefix("http://"))
        for file, old, new in (host, *self._edits, *(each for change in changes for each in change.edits)):
            text = (bot / file).read_text() if old else ""
            assert old in text, (file, old)
            (bot / file).write_text(text.replace(old, new, 1))
        self._model.seed, self._model.provider = seed, [each for change in changes for each in change.provider]
        self._server.seen.clear()


def heading(result: dict) -> str:
    return (
        f"probably {result['cause']}" if result.get("cause_doubt") and result["cause"] != "unknown" else result["cause"]
    )


def simulate(checkout: Checkout, count: int, seed: int, verbose: bool) -> None:
    rng, tally, done, drawn = random.Random(seed), Counter(), Counter(), 0
    baseline = checkout.make_baseline(list(QUESTIONS), str(seed))["results"]
    ids = [each["id"] for each in baseline if sum(t["outcome"] == "correct" for t in each["trials"]) >= 4]
    while done.total() < count:
        drawn += 1
        # One pull request in twenty asks more questions than get experiments of their own.
        asked = rng.sample(ids, 5 if rng.random() < 0.05 else 1)
        by_cause = faults(QUESTIONS[asked[0]])
        cause = min(by_cause, key=lambda each: done[each])
        second = rng.choice(harmless(QUESTIONS[asked[0]])) if rng.random() < 0.75 else None
        if cause == "document" and second and second.name == "a longer sentence" and second.edits[0][1][0].isdigit():
            second = None  # Both would edit the same figure.
        changes = [rng.choice(by_cause[cause]), *([second] if second else [])]
        broken = checkout.pull_request(changes, asked, f"{seed} {drawn}")
        done[cause] += bool(broken)
        tally["with a second change"] += bool(broken and second)
        tally["all right"] += bool(broken) and all(each["cause"] == cause for each in broken)
        for result in broken:
            verdict = "right" if result["cause"] == cause else "unknown" if result["cause"] == "unknown" else "wrong"
            tally[cause, verdict, bool(result.get("cause_doubt"))] += 1
            if verbose or verdict != "right":
                print(f"{cause}: {' + '.join(each.name for each in changes)}: {result['id']}: {heading(result)}")
    print(f"\n{count} pull requests broke a question, of {drawn} drawn from {len(ids)} questions.")
    print(f"{tally['with a second change']} had a harmless change too. In {tally['all right']}, every cause was right.")
    columns = [("right", False), ("right", True), ("unknown", True), ("wrong", True), ("wrong", False)]
    print("\n| Cause | Right | Right, with probably | Unknown | Wrong, with probably | Wrong |\n|---|" + "--:|" * 5)
    for cause in done:
        print(f"| `{cause}` | {' | '.join(str(tally[cause, *column]) for column in columns)} |")


#: Short prompts and replies, since a small model on a processor writes a few words a second.
SHORT: list[Edit] = [
    (
        "bot.py",
        "Answer in one short sentence, from the notes only. If they do not say, reply: I don't know.",
        "Be brief.",
    ),
    ("bot.py", "{state['question']}\"}", "{state['question']} Reply with the number only.\"}"),
    ("bot.py", '"temperature": 0, "max_tokens": 80', '"temperature": 0.3, "max_tokens": 4'),
    ("pyproject.toml", "concurrency = 8", "concurrency = 1"),
]


def try_each_cause(checkout: Checkout) -> None:
    baseline = checkout.make_baseline(["lost-key"], "")["results"]
    print({each["id"]: [trial["reply"] for trial in each["trials"]] for each in baseline})
    known = faults(QUESTIONS["lost-key"])
    bad_prompt = edit("a bad instruction", "bot.py", "with the number only", "yes or no")
    for cause, changes in (
        ("app", [known["app"][1]]),
        ("provider", [known["provider"][0], edit("a reworded prompt", "bot.py", "Be brief", "Be short")]),
        ("document", [known["document"][0]]),
        ("retrieval", [known["retrieval"][3]]),
        ("prompt", [bad_prompt]),
    ):
        # Only an experiment needs the break to be confirmed, which takes a dozen more replies.
        broken = checkout.pull_request(changes, ["lost-key"], "", confirm=cause in ("prompt", "provider"))
        found = [f"{heading(each)}: {each['reply']!r}: {each['cause_evidence']}" for each in broken]
        print(f"{cause}: {' + '.join(each.name for each in changes)}: {' '.join(found) or 'nothing broke'}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--pull-requests", type=int, default=100)
    parser.add_argument("--seed", type=int, default=2)
    parser.add_argument("--verbose", action="store_true", help="list the right causes too")
    parser.add_argument("--model", metavar="URL", help="a real model's address, ending in /v1")
    parser.add_argument("--weaker-model", metavar="URL", help="the model that the provider changes to")
    arguments = parser.parse_args()
    if bool(arguments.model) != bool(arguments.weaker_model):
        parser.error("give --model and --weaker-model together")
    model = RealModel(arguments.model, arguments.weaker_model) if arguments.model else StandIn()
    with tempfile.TemporaryDirectory() as folder, FakeProvider(model) as server:
        # The server speaks plain HTTP, and each new client would spend longer loading certificates than on its calls.
        os.environ |= {"SUPPORT_LLM": f"{server.url}/v1", "SSL_CERT_DIR": folder}
        os.environ.pop("SSL_CERT_FILE", None)
        if arguments.model:
            try_each_cause(Checkout(Path(folder), server, model, SHORT))
        else:
            simulate(
                Checkout(Path(folder), server, model, []), arguments.pull_requests, arguments.seed, arguments.verbose
            )


if __name__ == "__main__":
    main()
