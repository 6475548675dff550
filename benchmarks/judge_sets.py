"""The sets of labelled replies: the public ones, each split into a tuning and a held-out half, and our own."""

import csv
import json
from pathlib import Path

from pytest_cricket.banks.reading import read_bank
from pytest_cricket.core.records.question import Question
from pytest_cricket.core.text import digest
from pytest_cricket.judges.agreement.labels import Labelled, read_labels

REFUSAL = "Refusal"


def is_held_out(text):
    """Half of the questions. Look at none of their rows when changing the rules, a threshold or a prompt."""
    return int(digest(text.lower().strip(" ?")), 16) % 2 == 1


def held_out(rows):
    return [row for row in rows if is_held_out(row.question.question)]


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


def financebench(folder):
    """A row's `change` is its label, which tells a refusal from a wrong answer."""
    labelled = []
    for row in map(json.loads, (folder / "financebench.jsonl").read_text("utf-8").splitlines()):
        gold, label = row["gold_answer"], row["label"]
        answer, kind = (gold, "number") if isinstance(gold, int) else (str(gold), "text")
        question = Question(row["financebench_id"], row["question"], answer, kind)
        labelled.append(Labelled(question, str(row["model_answer"]), label == "Correct Answer", question.id, label))
    return labelled


def faithbench(folder):
    """The held-out sources, each with a summary and whether every annotator found it consistent or benign."""
    with (folder / "FaithBench.csv").open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if is_held_out(row["source"])]
    return [(row["source"], row["summary"], row["worst-label"] in ("Consistent", "Benign")) for row in rows]


def own_replies(name):
    """Model-written and model-labelled replies. They are held out: tune no rule, threshold or prompt on them."""
    path = Path(__file__).parent / "replies" / f"{name}.jsonl"
    labelled = []
    for line, row in enumerate(map(json.loads, path.read_text("utf-8").splitlines()), 1):
        kind = "number" if isinstance(row["answer"], int) else "text"
        question = Question(f"{name}-{line}", row["question"], row["answer"], kind)
        labelled.append(Labelled(question, row["reply"], row["want"] == "correct", question.id))
    return labelled


SETS = {"NQ301": nq301, "EVOUNA": evouna, "FinanceBench": financebench}
