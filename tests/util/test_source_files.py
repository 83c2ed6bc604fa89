"""Writing edits back to files as people really save them."""

import codecs

import pytest

from npuviz.frontends.cpp import text
from npuviz.util import source_files
from npuviz.util.errors import SourceError

CHINESE = "// 把两个向量相加，结果写回全局内存\nint a;\nint b;\n"  # noqa: RUF001
WESTERN = "// durée, à peu près\nint a;\nint b;\n"


def edit(source):
    return source.replace("int a;\n", "int a = 1;\nint c;\n")


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("source", "encoding", "bom"),
    [
        (CHINESE, "utf-8", b""),
        (CHINESE, "utf-8", codecs.BOM_UTF8),
        (CHINESE, "gbk", b""),
        (CHINESE, "utf-16-le", codecs.BOM_UTF16_LE),
        (CHINESE, "utf-16-be", codecs.BOM_UTF16_BE),
        (CHINESE, "utf-32-be", codecs.BOM_UTF32_BE),
        (WESTERN, "cp1252", b""),
    ],
    ids=lambda value: value if value in ("utf-8", "gbk", "cp1252") else "",
)
def test_a_file_keeps_its_encoding_and_line_endings(tmp_path, source, encoding, bom, ending):
    path = tmp_path / "k.cpp"
    path.write_bytes(bom + source.replace("\n", ending).encode(encoding))
    read = {str(path): text.read(path, 1 << 20)}
    assert source_files.changed(read) == []
    source_files.rewrite(read, {str(path): edit(read[str(path)])})
    assert path.read_bytes() == bom + edit(source).replace("\n", ending).encode(encoding)
    assert source_files.changed(read) == [str(path)]


def test_lines_that_stay_keep_their_own_endings(tmp_path):
    path = tmp_path / "k.cpp"
    path.write_bytes(b"a\r\nb\nc\r\nd\x1a")
    source_files.rewrite({str(path): "a\nb\nc\nd"}, {str(path): "new\na\nb\nc\nd"})
    assert path.read_bytes() == b"new\r\na\r\nb\nc\r\nd\x1a"


def test_a_python_file_has_the_encoding_that_it_declares(tmp_path):
    path, source = tmp_path / "k.py", "# coding: cp1251\n# сумма\nx = 1\n"
    path.write_bytes(source.encode("cp1251"))
    source_files.rewrite({str(path): source}, {str(path): source + "y = 2\n"})
    assert path.read_bytes() == (source + "y = 2\n").encode("cp1251")


@pytest.mark.parametrize(
    ("read", "edited", "cause"),
    [("older\n", "new\n", "has changed on disk"), (WESTERN, WESTERN + "// 加\n", "has no '加'")],
)
def test_no_file_is_written_unless_all_can_be(tmp_path, read, edited, cause):
    first, second = tmp_path / "a.cpp", tmp_path / "b.h"
    first.write_text("a\n")
    second.write_text(WESTERN, "cp1252")
    with pytest.raises(SourceError, match=cause):
        source_files.rewrite({str(first): "a\n", str(second): read}, {str(first): "b\n", str(second): edited})
    assert (first.read_text(), second.read_text("cp1252")) == ("a\n", WESTERN)
