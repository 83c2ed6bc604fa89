"""The pages that are translated, and what each looks like in another language."""

from collections.abc import Callable, Iterator
from pathlib import Path

import nbformat

from translations import markdown

ROOT = Path(__file__).resolve().parent.parent
README = ROOT / "README.md"
_NOTEBOOKS = ("start.ipynb", "ascendc-*.ipynb", "your-own-test.ipynb", "[0-9][0-9]-*.ipynb")
_NOTICE = (
    "A model wrote this translation, and no person has reviewed it. Where they differ, the [English]({original}) "
    "holds. The code, the debugger and its findings are in English. Run the next cell to get hints and verdicts in "
    "this language."
)

Translate = Callable[[str], str]


def notebooks() -> list[Path]:
    return [path for pattern in _NOTEBOOKS for path in sorted((ROOT / "notebooks").glob(pattern))]


def messages() -> Iterator[tuple[str, Path]]:
    """Give each English passage, with its page."""
    yield from ((passage.text, README) for passage in markdown.passages(README.read_text("utf-8")))
    yield _NOTICE, Path(__file__).resolve()
    for path in notebooks():
        for cell in nbformat.read(path, 4).cells:
            if cell.cell_type == "markdown":
                yield from ((passage.text, path) for passage in markdown.passages(cell.source))


def translated_pages(language: str, translate: Translate) -> dict[Path, str]:
    tag = language.replace("_", "-")
    pages = {README.with_suffix(f".{tag}.md"): markdown.translated(README.read_text("utf-8"), translate)}
    for path in notebooks():
        pages[path.parent / tag / path.name] = _notebook(path, language, translate)
    return pages


def _notebook(path: Path, language: str, translate: Translate) -> str:
    """The code cells are the English notebook's, with one more that sets the language."""
    book, beside_it = nbformat.read(path, 4), {other.name for other in notebooks()}

    def from_the_subfolder(link: str) -> str:
        is_right = link.partition("#")[0] in ("", *beside_it) or link.startswith("../") or ":" in link
        return link if is_right else f"../{link}"

    for cell in book.cells:
        if cell.cell_type == "markdown":
            text = markdown.translated(cell.source, translate)
            cell.source = markdown.LINK.sub(lambda link: from_the_subfolder(link[0]), text)
    notice = "> " + translate(_NOTICE).format(original=f"../{path.name}")
    choice = f'from npuviz.course import set_language\n\nset_language("{language}")'
    book.cells[:0] = [
        nbformat.v4.new_markdown_cell(notice, id="translation"),
        nbformat.v4.new_code_cell(choice, id="language"),
    ]
    return f"{nbformat.writes(book)}\n"
