"""Saving small banks and reading them back."""

import io
import json

import pytest

from pytest_cricket.banks.problems import BadFile
from pytest_cricket.banks.reading import read_bank


def save(folder, name, content):
    """Bytes and text are written as they are, and a list of rows as JSON Lines."""
    if isinstance(content, list):
        content = "".join(json.dumps(row) + "\n" for row in content)
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def workbook(rows, change=None):
    """The bytes of an .xlsx file. `change` may work on its sheet first."""
    from openpyxl import Workbook

    book, file = Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    if change:
        change(book.active)
    book.save(file)
    return file.getvalue()


def warnings(folder, name, content, **options):
    path = save(folder, name, content)
    return [warning.removeprefix(f"{path}: ") for warning in read_bank(path, **options).warnings]


def questions(folder, name, content):
    return read_bank(save(folder, name, content)).questions


def problems(folder, name, content, read=read_bank, **options):
    """Each problem of a file that must be refused, without the folder."""
    path = save(folder, name, content)
    with pytest.raises(BadFile) as caught:
        read(path, **options)
    return [problem.replace(str(path), name) for problem in caught.value.problems]
