"""How well judges agree with the people who labelled NQ301 and EVOUNA.

    python benchmarks/judge.py FOLDER [--judge SPEC --sample 60 --cassettes DIR]

FOLDER holds NQ301_human.tsv and NQ301_text-davinci-003_zeroshot.jsonl (github.com/ehsk/OpenQA-eval) and
EVOUNA_TQ.json (the TriviaQA part of github.com/wangcunxiang/QA-Eval).
"""

import argparse
import json
import re
import string
from collections import Counter
from pathlib import Path

from pytest_cricket.banks.reading import read_bank
from pytest_cricket.core.exchange import Verdict
from pytest_cricket.core.question import Question
from pytest_cricket.core.rates import percent, points, span
from pytest_cricket.core.result import Outcome
from pytest_cricket.core.statistics import change_interval
from pytest_cricket.core.text import digest
from pytest_cricket.engine.resources import open_resources
from pytest_cricket.judges.calibration import judge_all, measure
from pytest_cricket.judges.labels import Labelled, read_labels, sampled
from pytest_cricket.judges.rules.judge import RulesJudge


def held_out(row):
    """Half of the questions. Look at none of their rows when changing the rules or the prompt."""
    return int(digest(row.question.question.lower().strip(" ?")), 16) % 2 == 1


def nq301(folder):
    bank = read_bank(folder / "NQ301_text-davinci-003_zeroshot.jsonl")
    return read_labels(folder / "NQ301_human.tsv", lambda _: bank.questions).rows


def evouna(folder):
    rows = [row for row in json.loads((folder / "EVOUNA_TQ.json").read_bytes()) if not row["improper"]]
    questions = [
        Question(str(n), row["question"], tuple(row["golden_answer"].split("/"))) for n, row in enumerate(rows)
    ]
    return [
        Labelled(question, row["answer_chatgpt"], row["judge_chatgpt"], question.id)
        for question, row in zip(questions, rows, strict=True)
    ]


def plain_words(text):
    return re.sub(r"\b(a|an|the)\b", " ", text.lower().translate(str.maketrans("", "", string.punctuation))).split()


def overlap(answer, reply):
    return (Counter(answer) & Counter(reply)).total() / max(1, len(answer))


def baseline(matches):
    def judge(question, reply):
        said = plain_words(reply)
        right = any(matches(plain_words(answer), said) for answer in question.answers)
        return Verdict(Outcome.CORRECT if right else Outcome.WRONG)

    return judge


JUDGES = {
    "rules": RulesJudge(),
    "overlap, at least half": baseline(lambda answer, reply: overlap(answer, reply) >= 0.5),
    "overlap, over half": baseline(lambda answer, reply: overlap(answer, reply) > 0.5),
    "substring": baseline(lambda answer, reply: " ".join(answer) in " ".join(reply)),
}


def report(title, rows, judges):
    print(f"\n{title}: {len(rows):,} replies\n")
    print(f"| Judge | Agreement | Kappa | False accepts | False rejects | Errors | Lead of {next(iter(judges))} |")
    print("|---" * 7 + "|")
    first = None
    for name, judge in judges.items():
        judged = list(judge_all(judge, rows, threads=1))
        first = first or judged
        found = measure(judged)
        leads = [(a.row.question.question, a.agrees - b.agrees) for a, b in zip(first, judged, strict=True)]
        lead = f"{points(sum(n for _, n in leads) / len(rows))} ({span(change_interval(leads), signed=True)})"
        cells = [
            name,
            f"{percent(found.agreement.rate)} ({span(found.agreement.interval)})",
            "n/a" if found.kappa is None else f"{found.kappa:.2f}",
            *(percent(share.rate) for share in (found.false_accepts, found.false_rejects)),
            str(found.errors),
            "" if judged is first else lead,
        ]
        print(f"| {' | '.join(cells)} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--judge", metavar="SPEC", help="measure this model on a held-out sample of NQ301 instead")
    parser.add_argument("--sample", type=int, default=60)
    parser.add_argument("--cassettes", default="out/judge-cassettes", help="they hold other people's data")
    arguments = parser.parse_args()
    if arguments.judge:
        rows = list(filter(held_out, nq301(arguments.folder)))
        rows = sampled(rows, arguments.sample, 0, lambda row: (row.question.question, row.reply))
        options = {"judge": [arguments.judge], "cassettes": arguments.cassettes, "concurrency": 1, "timeout": 600}
        with open_resources(options) as resources:
            report("NQ301, held-out sample", rows, {arguments.judge: resources.judge, **JUDGES})
        return
    for name, rows in (("NQ301", nq301(arguments.folder)), ("EVOUNA", evouna(arguments.folder))):
        report(f"{name}, held out", list(filter(held_out, rows)), JUDGES)
        report(f"{name}, all", rows, JUDGES)


if __name__ == "__main__":
    main()
