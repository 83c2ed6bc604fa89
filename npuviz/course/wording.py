"""What the course says to a student. Each text is whole sentences with named placeholders, so it can be translated."""

from pathlib import Path

from babel.messages import pofile

from npuviz.util.errors import ArgumentError

CATALOGUES = Path(__file__).parent / "locale"  # gettext's, one for each language but English

_translations: dict[object, str] = {}  # by English text; the language is the reader's, so all puzzles share it


def set_language(language: str) -> None:
    """Give hints and verdicts in this language from now on: "en", or "zh_CN" for Simplified Chinese."""
    paths = {path.stem: path for path in CATALOGUES.glob("*.po")}
    if language not in ("en", *paths):
        raise ArgumentError(f"the course's languages are {', '.join(['en', *paths])}, and not {language!r}")
    _translations.clear()
    if language in paths:
        with paths[language].open("rb") as file:
            messages = [message for message in pofile.read_po(file) if message.id and message.string]
        _translations.update({message.id: str(message.string) for message in messages if not message.fuzzy})


def translated(text: str) -> str:
    """A text that has no translation, such as a teacher's own, stays as it is."""
    return _translations.get(text, text)


def say(text: str, /, **values: object) -> str:
    """Fill in a text. Every message of a verdict passes through here."""
    return translated(text).format(**values)
