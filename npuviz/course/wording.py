"""What the course says to a student. Each text is whole sentences with named placeholders, so it can be translated."""


def say(text: str, /, **values: object) -> str:
    """Fill in a text. Every message of a verdict passes through here."""
    return text.format(**values)
