"""The gettext catalogues, which pair each English text with its translation."""

from collections.abc import Iterable
from pathlib import Path

from babel.messages import Catalog, Message, pofile

from npuviz.course.wording import CATALOGUES
from translations import course, pages

LANGUAGES = sorted(path.stem for path in CATALOGUES.glob("*.po"))


def of_pages(language: str) -> tuple[Path, Catalog]:
    return _updated(pages.ROOT / f"translations/{language}.po", pages.messages())


def of_course(language: str) -> tuple[Path, Catalog]:
    return _updated(CATALOGUES / f"{language}.po", course.messages())


def _updated(path: Path, english: Iterable[tuple[str, Path]]) -> tuple[Path, Catalog]:
    """Read a catalogue, and give it today's English. A text that has changed keeps its translation, marked fuzzy."""
    with path.open("rb") as file:
        catalogue = pofile.read_po(file, abort_invalid=True)
    template = Catalog(creation_date=catalogue.creation_date)
    for text, source in english:
        template.add(text, locations=[(source.relative_to(pages.ROOT).as_posix(), 0)])
    catalogue.update(template)
    return path, catalogue


def behind(catalogue: Catalog) -> list[Message]:
    return [message for message in catalogue if message.id and (message.fuzzy or not message.string)]


def write(path: Path, catalogue: Catalog) -> None:
    with path.open("wb") as file:
        pofile.write_po(file, catalogue, width=0, ignore_obsolete=True, include_lineno=False)


def translator(catalogue: Catalog) -> pages.Translate:
    """What is behind stays in English."""
    current = {message.id: str(message.string) for message in catalogue if message.string and not message.fuzzy}
    return lambda text: current.get(text, text)
