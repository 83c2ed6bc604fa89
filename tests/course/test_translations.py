"""The translations keep up with the English. If one of these fails, run `python -m translations`."""

import re
from string import Formatter

import nbformat
import pytest
from babel.messages import pofile
from support import ROOT
from support.lessons import LESSONS, check, starter

import npuviz
from npuviz.course import Puzzle, ascendc, puzzles, set_language
from translations import catalogues, markdown, pages

SWITCH = "English | "  # starts the line that links a page to its translations


@pytest.fixture(scope="module", params=catalogues.LANGUAGES)
def language(request):
    return request.param


@pytest.fixture(scope="module")
def of_pages(language):
    return catalogues.of_pages(language)[1]


@pytest.fixture(scope="module")
def of_course(language):
    return catalogues.of_course(language)[1]


def test_no_translation_is_behind_the_english(of_pages, of_course):
    assert [message.id for catalogue in (of_pages, of_course) for message in catalogues.behind(catalogue)] == []


def test_the_translated_pages_are_what_the_catalogue_makes(language, of_pages):
    made = pages.translated_pages(language, catalogues.translator(of_pages))
    for path, text in made.items():
        if path.suffix == ".ipynb":  # which JupyterLab may have saved with outputs
            assert sources(nbformat.read(path, 4)) == sources(nbformat.reads(text, 4)), path
        else:
            assert path.read_text("utf-8") == text, path
    folder = ROOT / "notebooks" / language.replace("_", "-")
    assert set(folder.glob("*.ipynb")) <= set(made)


def sources(book, kinds=("markdown", "code")):
    return [cell.source for cell in book.cells if cell.cell_type in kinds]


@pytest.mark.parametrize("english", pages.notebooks(), ids=lambda path: path.name)
def test_a_translated_notebook_has_the_same_code_and_links_that_work(language, english):
    path = english.parent / language.replace("_", "-") / english.name
    book = nbformat.read(path, 4)
    choice, *code = sources(book, ["code"])
    assert f'set_language("{language}")' in choice
    assert code == sources(nbformat.read(english, 4), ["code"])
    for link in markdown.LINK.findall("\n".join(sources(book, ["markdown"]))):
        assert (path.parent / link).is_file(), link


def test_a_translation_keeps_code_links_and_figures(of_pages, of_course):
    for message in (*of_pages, *of_course):
        if not message.id or message.id.startswith(SWITCH):
            continue
        for pattern in (markdown.CODE, markdown.LINK):
            assert set(pattern.findall(message.id)) == set(pattern.findall(message.string)), message.id
        figures = re.compile(r"\d+(?:[.,]\d+)*")
        assert set(figures.findall(message.id)) <= set(figures.findall(message.string)), message.id
        # Next to Chinese punctuation, Markdown may not take asterisks for emphasis.
        assert "*" not in re.sub("<code>.*?</code>", "", markdown.PARSER.renderInline(message.string)), message.string


def test_a_translated_verdict_has_the_same_placeholders(of_course):
    def placeholders(text):
        return {field[1:] for field in Formatter().parse(text) if field[1]}

    for message in of_course:
        assert not message.id or placeholders(message.id) == placeholders(message.string), message.id


def test_every_hint_and_edge_case_is_in_the_catalogue(of_course):
    track = [getattr(ascendc, name) for name in ascendc.__all__]
    for puzzle in (*(puzzle for _, puzzle in LESSONS.values()), *(getattr(item, "puzzle", item) for item in track)):
        about_cases = [case[1] for case in puzzle.edge_cases if not callable(case)]
        assert [text for text in (*puzzle.hints, *about_cases) if text not in of_course] == []


def test_a_change_to_the_english_is_noticed_but_wrapping_it_anew_is_not(monkeypatch):
    readme = pages.README.read_text("utf-8")
    paragraph = max((passage.text for passage in markdown.passages(readme)), key=len)
    changed = markdown.translated(readme, lambda text: f"{text} Also this." if text == paragraph else text)
    english = [(passage.text, pages.README) for passage in markdown.passages(changed)]
    monkeypatch.setattr(pages, "messages", lambda: english)
    path, catalogue = catalogues.of_pages("zh_CN")
    (message,) = catalogues.behind(catalogue)
    with path.open("rb") as file:
        assert message.fuzzy and message.string == pofile.read_po(file)[paragraph].string
    assert catalogues.translator(catalogue)(message.id) == f"{paragraph} Also this."


@pytest.fixture
def in_chinese():
    set_language("zh_CN")
    yield
    set_language("en")


def test_hints_and_verdicts_follow_the_language(shell, in_chinese):
    assert repr(check(shell, 1, starter(1))).startswith("尚未通过：`out[0, 0]` 是 ")
    assert "<summary>提示 1（共 3 条）</summary><p><code>x + n</code> 把指针" in puzzles.tiles.hint()._repr_html_()
    assert "Use {braces}." in Puzzle("a teacher's", dict, dict, hints=["Use {braces}."]).hint()._repr_html_()
    with pytest.raises(npuviz.ArgumentError, match="en, zh_CN"):
        set_language("fr")
    set_language("en")
    assert "Hint 1 of 3" in puzzles.tiles.hint()._repr_html_()
