import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from pytest_cricket.core.errors import UsageError
from pytest_cricket.files import decode, read_text


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(
    st.text(st.characters(codec="utf-8", exclude_characters="\r\ufeff\0")),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]),
)
@example("# coding: cp1252\né", "utf-8")
@example("q,\x1b[1mΩ§¶", "utf-8")
def test_unicode_keeps_its_text_however_odd(text, encoding):
    assert decode(text.encode(encoding), "f") == (text, None)


@pytest.mark.parametrize(("text", "encoding"), [("Łódź", "cp1250"), ("Iğdır", "cp1254"), ("Пермь", "cp1251")])  # noqa: RUF001
def test_a_code_page_is_never_read_in_silence(text, encoding):
    assert decode(text.encode(encoding), "f").warning.startswith("is not Unicode, and was read as Windows-1252")


def test_a_file_from_windows(tmp_path):
    (tmp_path / "f").write_bytes("Café\r\n€5\r".encode("cp1252"))
    with pytest.warns(UnicodeWarning, match="Save it as UTF-8"):
        assert read_text(tmp_path / "f") == "Café\n€5\n"


def test_what_is_not_text_is_refused():
    with pytest.raises(UsageError, match="f: is not text"):
        decode(b"\x81\x8d", "f")
