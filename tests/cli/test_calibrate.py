import csv
import json

import pytest

from pytest_cricket.cli import main
from pytest_cricket.judges.agreement.labels import read_labels
from pytest_cricket.reports.json_report import write_run
from tests.support import runs

LABELS = """\
question,expected,reply,label
What is the capital of Australia?,Canberra,It is Canberra.,correct
What is the capital of Australia?,Canberra,Sydney,wrong
What is the capital of Peru?,Lima,The City of Kings,YES
Who wrote Emma?,Jane Austen,Austen's sister,0
"""


@pytest.fixture
def calibrate(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(*words, **files):
        for name, text in files.items():
            (tmp_path / name.replace("_", ".")).write_text(text, encoding="utf-8")
        code = main(["calibrate", *words])
        out, err = capsys.readouterr()
        return code, out + err

    return run


def test_the_figures_follow_the_disagreements(calibrate, snapshot):
    assert calibrate("labels.csv", "--judge=rules", labels_csv=LABELS) == (0, snapshot)


def test_every_format_gives_the_same_figures(calibrate):
    rows = list(csv.DictReader(LABELS.splitlines()))
    as_json = [{**row, "label": label} for row, label in zip(rows, (True, False, 1, 0.0), strict=True)]
    files = {
        "a_csv": LABELS,
        "b_tsv": "My labels\n\n" + LABELS.replace(",", "\t").replace("label\n", "Acceptable?\n"),
        "c_jsonl": "\n".join(map(json.dumps, as_json)),
        "d_yaml": "".join("- " + "\n  ".join(f"{key}: {value}" for key, value in row.items()) + "\n" for row in rows),
    }
    outputs = [calibrate(name.replace("_", "."), "--judge=rules", **files)[1] for name in files]
    assert len({output[output.index("Judge rules on 4") :] for output in outputs}) == 1


def test_a_bank_supplies_the_answers_and_key_facts(calibrate):
    facts = [{"label": "winner", "value": "Mumbai Indians", "aliases": ["the Paltan"]}]
    bank = json.dumps({"question": "Who won?", "answer": "Mumbai Indians", "facts": facts})
    labels = "question,reply,label\nwho won,The Paltan,yes\n"
    code, output = calibrate("labels.csv", "--bank=quiz.jsonl", "--judge=rules", labels_csv=labels, quiz_jsonl=bank)
    assert (code, "agreement          100.0%" in output) == (0, True)


def test_rows_with_no_label_are_counted_aloud(calibrate):
    _, output = calibrate("labels.csv", "--judge=rules", labels_csv=LABELS + "Why?,Because,So,\n")
    assert "left out 1 row with no label, the first at labels.csv:6" in output


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (LABELS.replace("YES", "maybe"), "labels.csv:4: label: 'maybe' is not a label"),
        (LABELS.replace("Lima", ""), "labels.csv:4: expected: is missing"),
        (LABELS.replace(",label", ",mark"), "label: no row has this field"),
        ("question,expected,reply,label\nWhy?,Because,So,\n", "label: is empty in every row"),
        ("question,expected,reply,label,correct\nWhy?,Because,So,wrong,1\n", "could be any of 'label', 'correct'"),
    ],
)
def test_a_bad_file_names_the_line_and_the_cause(calibrate, labels, message):
    code, output = calibrate("labels.csv", "--judge=rules", labels_csv=labels)
    assert (code, message in output) == (4, True), output


def test_a_bank_alone_tests_the_judge_on_replies_built_from_it(calibrate):
    code, output = calibrate("--bank=quickstart", "--judge=rules")
    assert code == 0
    assert "replies built from the bank" in output
    assert all(change in output for change in ("values swapped", "negated", "number changed", "rounded"))


def test_a_missing_key_is_explained_in_this_commands_options(calibrate, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY", raising=False)
    code, output = calibrate("labels.csv", "--record=none", labels_csv=LABELS)
    assert (code, "no key: --judge=rules" in output) == (4, True)


def test_a_model_judge_is_recorded_and_its_errors_are_counted_apart(calibrate, server, forget_keys):
    words = ("labels.csv", "--judge=openai-chat:judge", "--judge=rules")
    server.reply = lambda seen: "Hmm." if "Emma" in seen.prompt else '{"verdict": "correct"}'
    code, output = calibrate(*words, labels_csv=LABELS)
    assert code == 1
    assert "judge error at labels.csv:5" in output
    assert "judge errors            1" in output

    server.reply = lambda seen: '{"verdict": "wrong"}'
    server.seen.clear()
    recorded = calibrate(*words)
    assert (recorded[0], len(server.seen)) == (0, 1)
    server.close()
    forget_keys()
    assert calibrate(*words, "--record=none") == recorded


REPLIES = ["=1+1", "'=1+1", "007", "144/8", " a;=b\r\n-c ", "TRUE", runs.HOSTILE, "Plain words, with a comma."]


def save_run(tmp_path, **fields):
    cases = [runs.result(f"q{n}", reply=reply, partial=False) for n, reply in enumerate(REPLIES)]
    write_run(runs.run([*cases, runs.result("graded-in-code")], **fields), tmp_path / "run.json")


def test_a_drawn_sample_is_blind_and_safe_and_reads_back_exactly(calibrate, tmp_path):
    save_run(tmp_path)
    assert calibrate("--draw=run.json", "-o", "labels.csv")[0] == 0
    with open("labels.csv", encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert {row["label"] for row in rows} == {""}
    assert not any(cell.lstrip().startswith(("=", "+", "-", "@")) for row in rows for cell in row.values())
    with open("labels.csv", "w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0], delimiter=";")
        writer.writeheader()
        writer.writerows({**row, "label": "wrong", "reply": row["reply"].replace("007", "7")} for row in rows)
    assert [row.reply for row in read_labels(tmp_path / "labels.csv", lambda name: ()).rows] == REPLIES
    assert "the bank 'quiz' was not found" in calibrate("labels.csv", "--judge=rules")[1]


def test_drawing_never_overwrites_labels(calibrate, tmp_path):
    save_run(tmp_path)
    code, output = calibrate("--draw=run.json", "-o", "labels.csv", labels_csv=LABELS)
    assert (code, "labels.csv exists" in output) == (4, True)
    assert (tmp_path / "labels.csv").read_text() == LABELS


def test_a_redacted_run_has_nothing_to_draw(calibrate, tmp_path):
    save_run(tmp_path, provenance=runs.provenance(redacted=True))
    assert "is redacted" in calibrate("--draw=run.json", "-o", "labels.csv")[1]


def test_the_published_labels_are_read_as_they_are(calibrate, reference_data):
    folder = reference_data / "judge"
    bank = folder / "NQ301_text-davinci-003_zeroshot.jsonl"
    code, output = calibrate(str(folder / "NQ301_human.tsv"), f"--bank={bank}", "--judge=rules")
    assert (code, "Judge rules on 1,490 labelled replies" in output) == (0, True)


def test_a_bank_may_hold_questions_that_have_no_answer(calibrate):
    checked = '{"question": "Which cards?", "must_include": "Visa"}\n'
    bank = checked + '{"question": "Who founded it?", "unanswerable": true}\n'
    code, output = calibrate("--bank=quiz.jsonl", "--judge=rules", quiz_jsonl=bank)
    assert (code, "2 of 2" in output) == (0, True)
    labels = "question,reply,label\nWho founded it?,I don't know.,yes\nWho founded it?,Anna Berg did.,no\n"
    assert "2 of 2" in calibrate("labels.csv", "--bank=quiz.jsonl", "--judge=rules", labels_csv=labels)[1]
    assert "nothing to test" in calibrate("--bank=cards.jsonl", "--judge=rules", cards_jsonl=checked)[1]
