"""How well judges agree with labelled replies that they were not tuned on.

    python -m benchmarks.judge [FOLDER] [--judge local|SPEC] [--sample N] [--faithfulness N]

Without FOLDER it measures the model-written and model-labelled replies in benchmarks/replies.

With it, it measures the held-out half of the public sets, and replies in chat styles to the shipped banks.
FOLDER holds NQ301_human.tsv and NQ301_text-davinci-003_zeroshot.jsonl (github.com/ehsk/OpenQA-eval), EVOUNA_TQ.json
(the TriviaQA part of github.com/wangcunxiang/QA-Eval), financebench.jsonl (results from
github.com/patronus-ai/financebench) and FaithBench.csv (github.com/vectara/FaithBench).
"""

import argparse
import re
import string
import time
from collections import Counter
from pathlib import Path

from benchmarks.judge_sets import REFUSAL, SETS, faithbench, held_out, own_replies
from pytest_cricket.core.percentages import percent, points, span
from pytest_cricket.core.records.messages import Passage, Reply, Verdict
from pytest_cricket.core.records.question import Question
from pytest_cricket.core.records.result import Outcome
from pytest_cricket.core.scores.scorer import ScorerInput
from pytest_cricket.core.statistics import change_interval
from pytest_cricket.engine.resources import open_resources
from pytest_cricket.judges.agreement.calibration import judge_all, measure
from pytest_cricket.judges.agreement.labels import sampled
from pytest_cricket.judges.rules.judge import RulesJudge
from pytest_cricket.judges.sentences.faithfulness import NAME, Faithfulness
from tests.judges.rules.own_replies import chat_replies

COLUMNS = ["Judge", "Agreement", "Kappa", "False accepts", "False rejects", "Unsure", "Wrong and not unsure"]
COLUMNS += ["Refusals seen", "Errors", "Lead over rules", "CPU seconds a reply"]


def plain_words(text):
    return re.sub(r"\b(a|an|the)\b", " ", text.lower().translate(str.maketrans("", "", string.punctuation))).split()


def word_overlap(question, reply):
    said = Counter(plain_words(reply))
    answers = (Counter(plain_words(answer)) for answer in question.answers)
    right = any(2 * (answer & said).total() >= max(1, answer.total()) for answer in answers)
    return Verdict(Outcome.CORRECT if right else Outcome.WRONG)


def report(title, rows, judges):
    print(f"\n{title}: {len(rows):,} replies\n")
    print(f"| {' | '.join(COLUMNS)} |\n{'|---' * len(COLUMNS)}|")
    first = None
    for name, judge in judges.items():
        started = time.process_time()
        judged = list(judge_all(judge, rows, threads=1))
        seconds = (time.process_time() - started) / len(rows)
        first = first or judged
        found = measure(judged)
        leads = [(a.row.question.question, b.agrees - a.agrees) for a, b in zip(first, judged, strict=True)]
        lead = f"{points(sum(n for _, n in leads) / len(rows))} ({span(change_interval(leads), signed=True)})"
        refusals = [each.verdict.outcome is Outcome.ABSTAINED for each in judged if each.row.change == REFUSAL]
        cells = [
            name,
            f"{percent(found.agreement.rate)} ({span(found.agreement.interval)})",
            "n/a" if found.kappa is None else f"{found.kappa:.2f}",
            *(f"{percent(share.rate)} ({share.cases})" for share in (found.false_accepts, found.false_rejects)),
            str(sum(each.verdict.unsure for each in judged)),
            str(sum(not (each.agrees or each.verdict.unsure) for each in judged)),
            f"{percent(sum(refusals) / len(refusals))} of {len(refusals)}" if refusals else "",
            str(found.errors),
            "" if judged is first else lead,
            f"{seconds:.2f}",
        ]
        print(f"| {' | '.join(cells)} |")


def report_faithfulness(rows, scorer):
    """A summary passes if every claim of it is supported."""
    passed = {True: [], False: []}
    for source, summary, faithful in rows:
        evidence = ScorerInput(question=Question("summary", ""), reply=Reply(summary), passages=[Passage(source)])
        passed[faithful].append(scorer.prepare(evidence).run().scores[NAME] == 1)
    kept, let_through = (sum(passed[label]) for label in (True, False))
    balanced = (kept / len(passed[True]) + 1 - let_through / len(passed[False])) / 2
    print(f"\nFaithBench: balanced accuracy {percent(balanced)}. It passes {kept} of {len(passed[True])} faithful")
    print(f"summaries and {let_through} of {len(passed[False])} unfaithful ones.")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--judge", metavar="local|SPEC", help="measure this judge beside the rules")
    parser.add_argument("--sample", type=int, help="use this many replies of each set")
    parser.add_argument("--faithfulness", type=int, metavar="N", help="also score N of FaithBench's summaries")
    parser.add_argument("--cassettes", default="out/judge-cassettes", help="they hold other people's data")
    arguments = parser.parse_args()
    options = {"judge": [arguments.judge or "rules"], "cassettes": arguments.cassettes, "timeout": 600}
    if arguments.folder:
        sets = {name: held_out(read(arguments.folder)) for name, read in SETS.items()}
        sets["Shipped banks in chat styles"] = list(chat_replies("chat-styles-held-out.json", each_type=2))
    elif arguments.faithfulness:
        parser.error("--faithfulness needs FOLDER")
    else:
        sets = {"Support answers": own_replies("sentences"), "Literals": own_replies("literals")}
    with open_resources(options) as resources:
        judges = {"rules": RulesJudge(), resources.judge.identity.name: resources.judge, "word overlap": word_overlap}
        for name, rows in sets.items():
            report(name, sampled(rows, arguments.sample, 0, lambda row: (row.question.question, row.reply)), judges)
        if arguments.faithfulness:
            rows = sampled(faithbench(arguments.folder), arguments.faithfulness, 0, lambda row: row[:2])
            report_faithfulness(rows, Faithfulness(resources.judge))


if __name__ == "__main__":
    main()
