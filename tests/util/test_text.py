"""Files as editors save them give back the text that was typed."""

import re

import numpy as np
import pytest

import npuviz
from npuviz import SourceError
from npuviz.frontends.cpp import text as cpp
from npuviz.util.text import decode

CODE = "int x = 1;\n" * 500
CHINESE = [
    CODE + "// 加法\n",
    "// 誠\n" + CODE,  # in GBK its last byte is a backslash
    "#pragma once  // 双缓冲\n",
    "/" + "*" * 79 + "\n * 版权所有\n */\n" + CODE,
    "测量\nblock_id,cycles\n0,12\n",
    "// coding: latin-1 注释\n",
]
DRAWINGS = [f"// ┌{'─' * 40}┐\n// │ UB │\n{CODE}", "// " + "░▒▓█" * 10, "// 🚀🎉\n" + CODE, "#if 1 // ±0.5°"]
WESTERN = [CODE + "// café au lait\n", "// © 2024 — “quoted”\n" + CODE, "€ 5\n"]
SAVED = [
    *((encoding, text) for encoding in ("utf-8", "gb18030") for text in ["", CODE, *CHINESE, *DRAWINGS]),
    *(("gbk", text) for text in CHINESE),
    *((encoding, text) for encoding in ("utf-8", "cp1252") for text in WESTERN),
]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_text_without_a_bom(newline):
    for encoding, text in SAVED:
        typed = text.replace("\n", newline)
        assert decode(typed.encode(encoding)) == typed, encoding


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le"])
def test_a_bom_is_dropped(encoding):
    for text in ["", CODE, *CHINESE, *DRAWINGS, *WESTERN]:
        assert decode(f"\ufeff{text}".encode(encoding)) == text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gbk", "utf-16"])
def test_a_file_so_large_that_the_library_decodes_it_lazily(encoding):
    text = CODE * 2000 + "// 加法\n"
    is_same = decode(text.encode(encoding)) == text  # pytest would take minutes to show a difference
    assert is_same


@pytest.mark.parametrize("data", [b"\x89PNG\r\n\x1a\n\0\0", CODE.encode("utf-16-le"), CODE.encode("utf-16-be")])
def test_what_is_not_text_is_refused_by_name(tmp_path, data):
    (path := tmp_path / "k.cpp").write_bytes(data)
    with pytest.raises(SourceError, match=f"{re.escape(str(path))}: it is a binary file, or UTF-16 without a BOM"):
        cpp.read(path, 1 << 20)


@pytest.mark.parametrize(
    "comment",
    ["核 ".encode() + "誠".encode("gbk"), "ﾃｽﾄ表".encode("shift_jis"), "ｱｲｳ表".encode("shift_jis")],
    ids=["mixed", "also UTF-8", "also GBK"],
)
def test_half_a_character_cannot_hide_a_line_of_source(tmp_path, comment):
    source = b"__global__ void k(int* o) {\n  o[0] = 1;  // %s\n  o[0] = 2;  // meant \\\n  o[0] = 3;\n}\n"
    (path := tmp_path / "k.cpp").write_bytes(source % comment)
    with pytest.warns(UserWarning, match=r"k\.cpp:2: .*save the whole file as UTF-8"):
        assert npuviz.load(path).launch(np.zeros(1, "i4")).outputs["o"].item() == 2
    assert cpp.code_only("a // é\\\nb // \\\nc").split() == ["a", "b"]
