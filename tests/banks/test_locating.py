import pytest

from pytest_cricket.banks.locating import banks_in, find_bank, shipped_banks, unread_files
from pytest_cricket.core.errors import UsageError
from tests.support.banks import save, workbook


@pytest.fixture
def project(tmp_path):
    (tmp_path / "banks").mkdir()
    for name in ("support.csv", "twice.csv", "twice.yaml", "README.md", ".hidden.csv", "~$support.csv"):
        (tmp_path / "banks" / name).touch()
    return tmp_path


def test_a_folder_lists_only_banks(project):
    assert [path.name for path in banks_in(project / "banks")] == ["support.csv", "twice.csv", "twice.yaml"]


@pytest.mark.parametrize("name", ["banks/support.csv", "support"])
def test_a_projects_bank_by_path_or_name(project, name):
    assert find_bank(name, project) == project / "banks" / "support.csv"


def test_a_shipped_bank_by_name_even_beside_a_folder_of_that_name(project):
    (project / "quickstart").mkdir()
    assert find_bank("quickstart", project) == shipped_banks()["quickstart"]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("quikstart", "Did you mean 'quickstart'"),
        ("banks/suport.csv", "Did you mean 'banks.+support.csv'"),
        ("twice", "could be .* or "),
        ("banks", "is a folder"),
        ("x" * 300, "There is no bank"),
    ],
)
def test_what_cannot_be_found(project, name, message):
    with pytest.raises(UsageError, match=message):
        find_bank(name, project)


def test_a_workbook_is_a_bank_unless_it_is_a_stray(project):
    folder, bank = project / "banks", workbook([["question", "answer"], ["a", 1]])
    for name, content in {"more.xlsx": bank, "support.xlsx": bank, "notes.xlsx": workbook([["To do"], ["a"]])}.items():
        save(folder, name, content)
    assert [path.name for path in banks_in(folder) if path.suffix == ".xlsx"] == ["more.xlsx"]
    notes, source = unread_files(folder)
    assert "notes.xlsx: is not read: it is not a sound bank" in notes
    assert "support.xlsx: is not read: support.csv has the same name" in source


def test_a_faulty_workbook_on_its_own_is_not_passed_over(tmp_path):
    assert banks_in(tmp_path) == []
    path = save(tmp_path, "b.xlsx", workbook([["question", "answer"], ["a"]]))
    assert banks_in(tmp_path) == [path]
