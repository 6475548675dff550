import io

import pytest

from pytest_cricket.core.errors import UsageError
from pytest_cricket.tools.drafting.documents import Page, read_pages
from pytest_cricket.tools.drafting.passages import MAX_PART_LENGTH, choose_parts
from tests.support.banks import save

TEXT = "Fees\nA late payment costs 8 euros."


def pdf(*lines):
    from pypdf import PdfWriter
    from pypdf.generic import DictionaryObject, NameObject, StreamObject

    def names(**entries):
        values = {key: NameObject(f"/{value}") if isinstance(value, str) else value for key, value in entries.items()}
        return DictionaryObject({NameObject(f"/{key}"): value for key, value in values.items()})

    writer, content, file = PdfWriter(), StreamObject(), io.BytesIO()
    page = writer.add_blank_page(300, 300)
    content.set_data(f"BT /F1 10 Tf 14 TL 20 250 Td {' T* '.join(f'({line}) Tj' for line in lines)} ET".encode())
    font = names(Type="Font", Subtype="Type1", BaseFont="Helvetica")
    page.update(names(Resources=names(Font=names(F1=font))))
    page.replace_contents(content)
    writer.write(file)
    return file.getvalue()


FILES = {
    "a.md": lambda: "---\nowner: x\n---\n# Fees\n<!-- Staff only -->\n\nA [late](u) payment\ncosts **8 euros**.",
    "a.html": lambda: (
        "<html><head><title>t</title></head><body><nav>Home</nav><h1>Fees</h1><script>x()</script>"
        "<p>A late\n<b>payment</b> costs 8&nbsp;euros.<p hidden>Staff only</p></body></html>"
    ),
    "a.txt": lambda: "Fees\r\n\r\nA late payment\r\ncosts 8 euros.".encode("utf-16"),
    "a.pdf": lambda: pdf("Fees", "A late payment costs", "8 euros."),
}


@pytest.mark.parametrize("name", FILES)
def test_a_page_is_what_a_reader_sees(tmp_path, name):
    (page,) = read_pages([save(tmp_path, name, FILES[name]())], notes := [])
    assert (page.id, page.text, notes) == ("a.pdf" if name == "a.pdf" else "a", TEXT, [])


def test_a_folder_names_what_it_passes_over(tmp_path):
    (tmp_path / "help").mkdir()
    files = {"help/a.md": "x", "b.md": "x", "b.txt": "x", "llms.txt": "x", ".c.md": "x", "d.png": "", "e.pdf": "x"}
    for name, content in (files | {"f.pdf": pdf()}).items():
        save(tmp_path, name, content)
    pages = read_pages([tmp_path], notes := [])
    assert [page.id for page in pages] == ["b.md", "b.txt", "help/a"]
    for note, words in zip(notes, ["1 file of other kinds: .png", "is not a PDF", "holds no text"], strict=True):
        assert words in note


def test_an_index_leads_only_to_files_in_its_folder(tmp_path):
    (site := tmp_path / "site").mkdir()
    for folder, name in ((site, "late fees.md"), (site, "unlisted.md"), (tmp_path, "private.md")):
        save(folder, name, "x")
    index = save(site, "llms.txt", "- [a](late%20fees.md#top)\n- [b](../private.md)\n- [c](https://example.com/c.md)")
    pages = read_pages([index], notes := [])
    assert [page.id for page in pages] == ["late fees"]
    assert "passed over 2 links" in notes[0]


def test_nothing_to_read(tmp_path):
    with pytest.raises(UsageError, match="There is no text to draft from"):
        read_pages([tmp_path], [])


def test_a_long_page_gets_no_more_than_its_share():
    pages = [
        Page(name, name, "A sentence that is long enough to count. " * size) for name, size in (("a", 900), ("b", 6))
    ]
    parts = choose_parts(pages, 10, 0)
    assert sorted(part.page.id for part in parts) == ["a", "a", "b"]
    assert max(len(part.text) for part in parts) <= MAX_PART_LENGTH
