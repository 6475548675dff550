import json
import subprocess
import sys

import pytest

from pytest_cricket import Question
from pytest_cricket.banks.formats.records import scan_records
from pytest_cricket.banks.problems import Problems
from pytest_cricket.banks.reading import read_bank
from tests.support.banks import questions, save

ROWS = [
    {"id": "1", "question": "Seats in the Café plan?", "answer": 12, "context": 'Say "12",\nat €5.', "tier": "T3"},
    {"id": "2", "question": "Currency?", "answer": "CHF", "options": ["EUR", "CHF"]},
    {"id": "3", "question": "Refunds?", "answer": "No"},
]
EXPECTED = (
    Question("1", "Seats in the Café plan?", 12, "number", tier="T3", context='Say "12",\nat €5.'),
    Question("2", "Currency?", ("CHF",), "choice", ("EUR", "CHF")),
    Question("3", "Refunds?", "No"),
)
JSONL = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)
JSON = json.dumps(ROWS, ensure_ascii=False, indent=1)
CSV = """id,question,answer,options,context,tier
1,Seats in the Café plan?,12,,"Say ""12"",
at €5.",T3
2,Currency?,CHF,EUR | CHF,,
3,Refunds?,No,,,
"""
YAML = """- id: 1
  question: Seats in the Café plan?
  answer: 12
  tier: T3
  context: |
    Say "12",
    at €5.
- {id: 2, question: "Currency?", answer: CHF, options: [EUR, CHF]}
- id: 3
  question: Refunds?
  answer: No
"""
FILES = {"b.jsonl": JSONL, "b.json": JSON, "b.csv": CSV, "b.yaml": YAML}


def delimited(delimiter):
    return CSV.replace(",", delimiter).replace(f'""{delimiter}', '"",')


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\r")]
)
def test_every_format_encoding_and_line_ending_gives_the_same_bank(tmp_path, name, encoding, newline):
    bank = read_bank(save(tmp_path, name, FILES[name].replace("\n", newline).encode(encoding)))
    assert (bank.name, bank.questions) == ("b", EXPECTED)
    assert bank.hash == read_bank(save(tmp_path, "clean.jsonl", ROWS)).hash


LAYOUTS = {
    "semicolons.csv": delimited(";"),
    "tabs.csv": delimited("\t"),
    "tabs.TSV": delimited("\t"),
    "sep.csv": "sep=;\n" + delimited(";"),
    "title.csv": 'Questions,,,,,\n"Exported Monday, by Sam",,,,,\n,,,,,\n' + CSV,
    "blank-rows.csv": CSV.replace("\n2,", "\n\n,,,,,\n2,") + "\n  \n",
    "headers.csv": CSV.replace("id,question,answer,options", " ID , Question,Expected Answer,CHOICES:"),
    "short-rows.csv": CSV.replace("No,,,", "No"),
    "null-cells.csv": CSV.replace("No,,,", "No,NULL,N/A,nan"),
    "float-cells.csv": CSV.replace("\n1,", "\n1.0,").replace(",12,", ",12.0,").replace("T3", "3.0"),
    "margin.csv": "," + CSV.replace("\n1", "\n0,1").replace("\n2", "\n1,2").replace("\n3", "\n2,3"),
    "joined.csv": CSV.replace("\n3,", "\n\ufeff" + CSV.splitlines()[0] + "\n3,"),
    "lines.json": JSONL,
    "array.jsonl": JSON,
    "one-line.json": json.dumps(ROWS),
    "wrapped.json": json.dumps({"title": "Quiz", "questions": ROWS}, indent=2),
    "pretty.jsonl": "\n".join(json.dumps(row, indent=2) for row in ROWS),
    "nulls.jsonl": JSONL.replace('"No"', '"No", "options": null, "context": NaN, "type": ""') + "\n{}\n",
    "wrapped.yml": "title: Quiz\nquestions:\n" + YAML,
    "documents.yaml": YAML.replace("\n- id: 3", "\n---\n- id: 3") + "---\n",
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_layouts_that_people_save(tmp_path, name):
    assert questions(tmp_path, name, LAYOUTS[name]) == EXPECTED


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("b.jsonl", [1, 2, 3]),
        ("b.json", [2, 9, 18]),
        ("b.csv", [2, 4, 5]),
        ("b.yaml", [1, 8, 9]),
        ("title.csv", [5, 7, 8]),
    ],
)
def test_each_question_knows_its_line(tmp_path, name, lines):
    assert list(read_bank(save(tmp_path, name, (FILES | LAYOUTS)[name])).lines.values()) == lines


def test_braces_in_text_and_nested_mappings_do_not_shift_json_lines(tmp_path):
    text = '[\n{"question": "a \\"} {", "answer": 1,\n "meta": {"x": {}}},\n\n{"question": "b", "answer": 2}]'
    assert [record.line for record in read_records(save(tmp_path, "b.json", text))] == [2, 5]


def test_a_short_french_file_in_windows_1252(tmp_path):
    text = "question,answer\nOù a-t-il été créé ?,À l\u2019été — déjà\n"
    assert questions(tmp_path, "b.csv", text.encode("cp1252"))[0].answer == "À l\u2019été — déjà"


@pytest.mark.parametrize("answers", [['"Jolene" came first', "b"], ['"Open', 'a 12"']])
def test_tsv_written_by_a_script_has_no_quoting(tmp_path, answers):
    text = "question\tanswer\n" + "".join(f"q{n}\t{answer}\n" for n, answer in enumerate(answers))
    assert [question.answer for question in questions(tmp_path, "b.tsv", text)] == answers


def test_a_unicode_line_separator_does_not_end_a_row(tmp_path):
    assert questions(tmp_path, "b.jsonl", '{"question": "a\u2028b", "answer": 1}')[0].question == "a\u2028b"


def test_a_cell_may_be_longer_than_the_csv_default(tmp_path):
    assert len(questions(tmp_path, "b.csv", f"question,answer,context\nq,1,{'x' * 300_000}\n")[0].context) == 300_000


def test_yaml_rows_can_share_fields(tmp_path):
    text = "shared: &s {type: fees, tier: T4}\nquestions:\n- {<<: *s, question: a, answer: 1, tier: T5}\n"
    assert [(q.type, q.tier) for q in questions(tmp_path, "b.yaml", text)] == [("fees", "T5")]


def test_records_of_a_table_with_other_columns(tmp_path):
    (record,) = read_records(save(tmp_path, "labels.csv", "Human Label;modelName\nyes;\n"))
    assert (record.line, record.fields) == (2, {"human_label": "yes", "model_name": ""})


def test_json_lines_import_nothing_slow(tmp_path):
    code = (
        "import sys, pathlib; from pytest_cricket.banks.reading import read_bank;"
        "read_bank(pathlib.Path(sys.argv[1])); print({'yaml', 'pydantic', 'openpyxl', 'regex'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code, save(tmp_path, "b.jsonl", JSONL)]).strip() == b"set()"


def test_the_published_bank_is_read_as_it_is(reference_data):
    path = reference_data / "paper" / "t20_qa_sample.jsonl"
    rows = [json.loads(line) for line in path.read_text().splitlines()]
    assert [(q.id, q.question, q.kind, q.answer) for q in read_bank(path).questions] == [
        (row["id"], row["prompt"], row["mode"], row["gold"] if "gold" in row else tuple(row["gold_set"]))
        for row in rows
    ]


def read_records(path):
    return list(scan_records(path, Problems(path)))
