"""What all commands share."""

from abc import ABC, abstractmethod
from typing import ClassVar

from npuviz.debugger.focus import Focus

BY_NAME: dict[str, type["Command"]] = {}


class Command(ABC):
    """A screen sends one as plain data: the name of its class, and its fields in order."""

    pauses: ClassVar[bool] = True  # whether it stops a run that is playing
    needs_notebook: ClassVar[bool] = False  # it runs code or writes files, which nothing on a socket may ask for

    def __init_subclass__(cls) -> None:
        BY_NAME[cls.__name__] = cls

    @abstractmethod
    def after(self, focus: Focus) -> Focus:
        """Give the focus that it leads to."""
