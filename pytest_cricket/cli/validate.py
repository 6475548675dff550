"""`pytest-cricket validate`: list every problem of each bank, or describe it."""

import argparse
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from pytest_cricket.banks.likely_mistakes import doubtful_rows, misspelt_fields
from pytest_cricket.banks.locating import banks_under, find_bank, unread_files
from pytest_cricket.banks.problems import BadFile
from pytest_cricket.banks.reading import Bank, read_bank
from pytest_cricket.cli.common import show
from pytest_cricket.core.errors import UsageError
from pytest_cricket.core.measuring.metrics import guess_rate, guesses_by_type
from pytest_cricket.core.records.question import Question
from pytest_cricket.core.text import one_line, plural
from pytest_cricket.settings.loading import load_settings
from pytest_cricket.tools.drafting.documents import read_pages
from pytest_cricket.tools.drafting.staleness import Documents


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("banks", nargs="*", default=["banks"], metavar="BANK", help="a file, folder or shipped bank (default: banks)")
    add("--docs", type=Path, metavar="FOLDER", help="fail if a question's source or quote is not in these documents")
    add(
        "--column",
        "--cricket-column",
        action="append",
        default=[],
        type=_column,
        metavar="FIELD=NAME",
        help="which column holds a field, beside those of the `column` setting; repeatable",
    )


def run(arguments: argparse.Namespace) -> int:
    """Exit with 4 if any bank has a problem. Warnings alone leave it at 0."""
    status = 0
    settings = load_settings({}, cwd=Path.cwd())
    columns = {**settings.column, **dict(arguments.column)}
    notes: list[str] = []
    if arguments.docs and not arguments.docs.exists():
        raise UsageError(f"--docs {arguments.docs} does not exist. Name the folder of your app's documents.")
    documents = Documents(read_pages([arguments.docs], notes)) if arguments.docs else None
    for path in [path for name in arguments.banks for path in _paths(name)]:
        try:
            bank = read_bank(path, columns=columns, strict=True)
            lines = _against(documents, bank) if documents else list(_describe(bank, settings.judge))
        except BadFile as error:
            lines = [*error.problems, f"{path}: {plural(len(error.problems), 'problem')}"]
            status = 4
        show(*lines)
    if documents and (uncovered := documents.uncovered):
        notes += [f"No question covers {plural(len(uncovered), 'page')}:", *(f"  {page}" for page in uncovered)]
    show(*notes)
    return status


def _against(documents: Documents, bank: Bank) -> list[str]:
    """Raise BadFile if any source or quote is gone, and otherwise say how much was checked."""
    stale = [
        f"{bank.path}:{bank.lines[question.id]}: {question.id}: {problem}"
        for question in bank.questions
        for problem in documents.problems(question)
    ]
    if stale:
        raise BadFile(stale)
    quoted = sum(bool(question.quote) for question in bank.questions)
    sourced = sum(bool(question.sources) and not question.quote for question in bank.questions)
    counts = f"{quoted:,} checked by their quote, {sourced:,} only by their source"
    unchecked = len(bank.questions) - quoted - sourced
    summary = f"{bank.path}: {plural(len(bank.questions), 'question')}: {counts}, {unchecked:,} with neither."
    return [summary, *(f"warning: {warning}" for warning in bank.warnings)]


def _column(text: str) -> tuple[str, str]:
    field, _, name = text.partition("=")
    if not (field and name):
        raise argparse.ArgumentTypeError(f"{text!r} should be FIELD=NAME, as in answer=truth")
    return field, name


def _paths(name: str) -> list[Path]:
    if not Path(name).is_dir():
        return [find_bank(name, Path())]
    show(*(f"warning: {unread}" for unread in unread_files(Path(name))))
    if paths := banks_under(Path(name)):
        return paths
    raise UsageError(f"There are no banks in {name}. Name a YAML, JSON Lines, JSON, CSV or .xlsx file.")


def _describe(bank: Bank, judges: Sequence[str]) -> Iterator[str]:
    questions = bank.questions
    warnings = [warning.removeprefix(f"{bank.path}: ") for warning in bank.warnings]
    warnings += [*misspelt_fields(questions, bank.columns), *doubtful_rows(questions, bank.lines)]
    warnings += _sentences_under_rules(questions) if set(judges) == {"rules"} else []
    graded = [question for question in questions if question.graded]
    facts = sum(bool(question.facts) for question in questions)
    rows = {
        "read as": ", ".join(bank.layouts),
        "columns": ", ".join(_origin(field, names) for field, names in bank.columns.items()),
        "kinds": _tally(question.kind if question.graded else "ungraded" for question in questions),
        "tiers": _tally(question.tier for question in questions),
        "types": _tally(question.type for question in questions),
        "contexts": _coverage([[question.context] for question in questions if question.context]),
        "sources": _coverage([question.sources for question in questions if question.sources]),
        "facts": f"on {plural(facts, 'question')}" if facts else "",
        "extras": _tally(name for question in questions for name in _extra_fields(question)),
        "meta": ", ".join(sorted({key for question in questions for key in question.meta} - bank.columns.keys())),
        "guessing": _guessing(graded) if graded else "",
    }
    found = plural(len(warnings), "warning") if warnings else "no problems"
    yield f"{bank.path}: {plural(len(questions), 'question')}, {found} (hash {bank.hash})"
    yield from (f"  {name:<9} {one_line(text, 1000)}" for name, text in rows.items() if text)
    yield f"  first     line {bank.lines[questions[0].id]}"
    yield from (f"    {name}: {one_line(text, 110)}" for name, text in _as_read(questions[0]).items())
    yield from (f"  warning: {warning}" for warning in warnings)


def _sentences_under_rules(questions: Sequence[Question]) -> list[str]:
    from pytest_cricket.judges.rules.judge import is_sentence

    count = sum(map(is_sentence, questions))
    warning = (
        f"the answer is a sentence in {count:,} of {plural(len(questions), 'question')}, "
        'on which the `rules` judge can only guess. Set judge = "local" or use a model judge, or shorten each answer '
        "to its name or figure."
    )
    return [warning] if count else []


def _origin(field: str, names: Sequence[str]) -> str:
    return field if [*names] == [field] else f"{field} from {' + '.join(dict.fromkeys(names))}"


def _extra_fields(question: Question) -> dict[str, object]:
    given = {"inputs": question.inputs, "history": question.history, "critical": question.critical}
    tolerance = {"tolerance": str(question.tolerance)} if question.tolerance else {}
    return {name: value for name, value in given.items() if value} | question.checks | tolerance


def _as_read(question: Question) -> dict[str, str]:
    answer = question.answers[0] if len(question.answers) == 1 else question.answers
    fields = {"question": question.question, "options": question.options, "answer": answer}
    fields |= {"source": " | ".join(question.sources), "context": question.context or ""}
    shown = {name: value for name, value in fields.items() if value} | _extra_fields(question)
    return {
        name: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        for name, value in shown.items()
    }


def _guessing(questions: Sequence[Question]) -> str:
    text = f"scores {guess_rate(questions):.1%}, by each type's commonest answer or a random option"
    # In a handful of questions, any answer is a large share.
    rates = {name: right / asked for name, (right, asked) in guesses_by_type(questions).items() if name and asked >= 10}
    easiest = max(rates, key=rates.__getitem__, default=None)
    return f"{text}; {rates[easiest]:.0%} on {easiest}" if easiest and len(rates) > 1 else text


def _tally(values: Iterable[str | None]) -> str:
    counts = Counter(values)
    without = counts.pop(None, 0)
    parts = [f"{name} {count:,}" for name, count in sorted(counts.items())]
    return ", ".join([*parts, f"(none) {without:,}"] if parts and without else parts)


def _coverage(values: Sequence[Sequence[str]]) -> str:
    distinct = {value for own in values for value in own}
    return f"on {plural(len(values), 'question')}, {len(distinct):,} distinct" if values else ""
