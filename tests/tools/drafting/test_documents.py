import io
from pathlib import Path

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
    with pytest.raises(UsageError, match="There is no page with any text"):
        read_pages([tmp_path], [])


def test_a_long_page_gets_no_more_than_its_share():
    pages = [
        Page(name, name, "A sentence that is long enough to count. " * size) for name, size in (("a", 900), ("b", 6))
    ]
    parts = choose_parts(pages, 10, 0)
    assert sorted(part.page.id for part in parts) == ["a", "a", "b"]
    assert max(len(part.text) for part in parts) <= MAX_PART_LENGTH


def test_comments_markup_partials_and_templates_are_not_read_as_pages():
    pages = read_pages([Path(__file__).with_name("docs")], notes := [])
    assert {page.id: page.text for page in pages} == {
        "cover.pdf": "Theft cover \u2713 500 euros\nFlood cover \u2717",
        "fees.mdx": "Invoices are due in 14 days.\nThe late fee is 8 euros.",
        "restricted.pdf": "Refunds are paid within 14 days of a cancellation, to the card that paid for the plan.",
        "returns.rst": "Returns\nYou can return an item within 30 days, see the form.",
    }
    assert "passed over 2 files of the site's own" in notes[0]


def test_sphinx_directives_show_their_text_and_read_no_other_file(tmp_path):
    secret = save(tmp_path, "secret.key", "STAY40")
    source = (
        f".. toctree::\n   :hidden:\n\n   other\n\n.. include:: {secret}\n\n.. versionadded:: 2.0\n   The fee.\n\n"
        f".. csv-table::\n   :file: {secret}\n\n.. code-block:: sh\n   :caption: c\n\n   kiln run\n"
    )
    (page,) = read_pages([save(tmp_path, "a.rst", source)], [])
    assert page.text == "2.0\nThe fee.\nkiln run"


def test_mdx_keeps_its_examples_and_imports_nothing_from_outside(tmp_path):
    (site := tmp_path / "site").mkdir()
    save(tmp_path, "private.md", "STAY40")
    save(site, "a.mdx", "import P from '../private.md'\n\n<P />\n\n```js\nimport x from 'y'\n```\n\nUse `{/* c */}`.")
    assert [page.text for page in read_pages([site], [])] == ["import x from 'y'\nUse {/* c */}."]


def test_each_page_of_a_long_pdf_has_an_id(tmp_path):
    from pypdf import PdfWriter

    writer = PdfWriter()
    for line in ("One.", "Two."):
        writer.append(io.BytesIO(pdf(line)))
    writer.write(tmp_path / "guide.pdf")
    pages = read_pages([tmp_path], [])
    assert [(page.id, page.text) for page in pages] == [("guide.pdf#page=1", "One."), ("guide.pdf#page=2", "Two.")]
