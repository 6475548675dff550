"""Builders of results and runs."""

from pytest_cricket.core.assess import assess
from pytest_cricket.core.records.result import Call, Citations, Closeness, Outcome, Result, as_planned, fold
from pytest_cricket.core.records.run import BankInfo, Identity, ModelInfo, Provenance, Run, Threshold

LETTERS = {outcome.value[0]: outcome for outcome in Outcome}
HOSTILE = (
    "</script></details><img src=x onerror=alert(1)> \\| `` [a](http://evil.test) @octocat #1 **b** &amp; "
    "\x1b[31m\x00\ud800\u202e\n::error::boom\r\n##[error]boom\n# Title"
)


def result(id="q0", outcome="correct", **fields):
    defaults = {"model": "m", "context": "bank", "bank": "quiz", "question": f"Question {id}?", "expected": ("144",)}
    defaults["retrieval_only"] = fields.get("model") == "retriever"
    if outcome == "error":
        defaults |= {"error": "timed out", "reason": "No reply in 60 s."}
    else:
        defaults["reply"] = {"correct": "144", "wrong": "150", "abstained": "I don't know.", "invalid": "{"}[outcome]
    return Result(id=id, outcome=Outcome(outcome), **defaults | fields)


def results(letters, *, start=0, **fields):
    """One result a letter: correct, wrong, abstained, invalid, error. A callable field is given the position."""
    return [
        result(f"q{n:04}", LETTERS[letter], **{k: v(n) if callable(v) else v for k, v in fields.items()})
        for n, letter in enumerate(letters, start)
    ]


def tried(*histories, start=0, **fields):
    """One result for each string of letters, a letter a trial. Those after a `+` are rechecks."""
    cases = []
    for n, history in enumerate(histories, start):
        planned = len(history.partition("+")[0])
        cases.append(
            fold(
                results(letter, start=n, trial=turn, recheck=turn > planned, **fields)[0]
                for turn, letter in enumerate(history.replace("+", ""), 1)
            )
        )
    return cases


def planned(cases):
    return tuple(map(as_planned, cases))


def provenance(**fields):
    defaults = {
        "date": "2026-06-01T09:00:00Z",
        "version": "0.1.0",
        "commit": "0123456789abcdef0123456789abcdef01234567",
        "banks": (BankInfo(name="quiz", hash="b1", questions=100),),
        "models": (ModelInfo(name="m", provider="openai", hash="m1"),),
        "prompt": Identity(name="default", hash="p1"),
        "judge": Identity(name="rules", hash="j1"),
    }
    return Provenance(**defaults | fields)


def unassessed(cases, *thresholds, **fields):
    """A run as the plugin hands it over. Keywords such as `min_accuracy=0.8` are thresholds."""
    gates = [name for name in fields if name.startswith(("min_", "max_", "regression"))]
    thresholds += tuple(Threshold(name=name.replace("_", "-"), limit=fields.pop(name)) for name in gates)
    repeats = max((sum(not each.recheck for each in case.trials) for case in cases), default=1) or 1
    defaults = {"provenance": provenance(repeats=repeats), "planned": len(cases), "thresholds": thresholds}
    return Run(results=tuple(cases), **defaults | fields)


def run(cases, *thresholds, baseline=None, **fields):
    """An assessed run."""
    return assess(unassessed(cases, *thresholds, **fields), baseline)


def against(before, after, *thresholds, **fields):
    return run(after, *thresholds, baseline=run(before), **fields)


def shard(number, of, cases, *thresholds, **fields):
    origin = provenance(shard=(number, of))
    return run(cases, *thresholds, narrowed=f"shard {number}/{of}", provenance=origin, **fields)


def gate(judged, name):
    """The run's one gate of this name."""
    (found,) = (each for each in judged.gates if each.name == name)
    return found


def retrieval_app(lost=(), errors=(), size=120):
    """Both passes of a retrieval app, with every kind of figure. It fails to retrieve the questions in `lost`."""
    cases = []
    for n in range(size):
        source, missing = f"matches/{n}", n in lost or n % 20 == 19
        grounded = "error" if n in errors else "abstained" if missing else "wrong" if n % 15 == 7 else "correct"
        raw = ("abstained", "wrong", "abstained", "correct", "abstained")[n % 5]
        for context, outcome in (("raw", raw), ("retrieval", grounded)):
            fields = {"model": "gpt-5", "context": context, "source": source, "kind": "number", "fingerprint": f"f{n}"}
            fields |= {"tier": f"T{3 + n % 4}", "type": ("team_total", "top_scorer_runs", "victory_margin")[n % 3]}
            fields["question"] = f"How many runs did the home side score in match {n}?"
            if outcome == "error":
                fields |= {"error": "not recorded", "reason": "No cassette matches: the context changed."}
            else:
                tokens = {"input_tokens": 90 if context == "raw" else 900, "output_tokens": 12, "cost": 0.001}
                fields["calls"] = (Call(role="model", live=n < 10, seconds=1 + n / 100, version="gpt-5-08", **tokens),)
            if outcome == "wrong":
                fields |= {"given": "150", "closeness": Closeness(off_by=6, near=n % 2 == 0)}
            if context == "retrieval":
                rank = 0 if missing else 1 + (n % 6 == 0)
                retrieved = (("other",), (source, "other"), ("other", source))[rank]
                right = outcome == "correct"
                cited = Citations(cited=retrieved[:1], exists=True, canonical=rank == 1, supports=right)
                fields |= {"rank": rank, "retrieved": retrieved, "citations": None if outcome == "error" else cited}
            cases.append(result(f"q{n:04}", outcome, **fields))
    return cases


def hostile(text=HOSTILE):
    """A failed run with a baseline, in which every text that a bank, a model or a provider controls is an attack."""
    names = dict.fromkeys(("model", "context", "bank", "tier", "type", "question", "reply", "given", "reason"), text)
    texts = names | {"expected": (text,), "error": text, "retrieved": (text,)}
    texts["calls"] = (Call(role="model", live=True, version=text),)

    def cases(outcomes, rank):
        return [result(f"::{n}{text}", o, source=f"{n}{text}", rank=rank, **texts) for n, o in enumerate(outcomes)]

    origin = provenance(commit=text, date=text, prompt=Identity(name=text, hash="p2"))
    baseline = run(cases(["correct"] * 10, 1), narrowed=text, provenance=origin)
    gate = Threshold(name="min-accuracy", limit=0.5, tier=text, type=text)
    return run(cases(["wrong"] * 8 + ["error"], 0), gate, baseline=baseline)
