"""One person's place in a list of launches: the part of it that is on show, and the launch that is open."""

from bisect import bisect_left
from collections.abc import Callable, Sequence

from npuviz.debugger.debugger import Debugger
from npuviz.debugger.listing import Listing
from npuviz.debugger.views import launches
from npuviz.debugger.views.pipes import Data
from npuviz.util.errors import ArgumentError, Error
from npuviz.util.numbers import whole_number

_PAGE_ROWS = 100


class LaunchList:
    """Like a `Screen`, it takes commands by name and gives plain data. Only the open launch is held whole."""

    def __init__(self, listing: Listing, open_launch: Callable[[int], Debugger]) -> None:
        self.listing = listing
        self.debugger: Debugger | None = None
        self.error = ""  # of the last command
        self._open_launch = open_launch
        self._opened: int | None = None
        self._only: int | None = None  # the cause whose launches alone are listed
        self._first_row = 0
        self._commands: dict[str, Callable[..., object]] = {
            "OpenLaunch": self.open,
            "OpenCause": self._open_cause,
            "ListOnly": self._list_only,
            "TurnPage": self._turn_page,
        }

    def takes(self, name: str) -> bool:
        return name in self._commands

    def receive(self, name: str, arguments: Sequence[object]) -> None:
        """Carry out a command. One that fails leaves the open launch as it was."""
        self.error = ""
        try:
            if not self.takes(name) or len(arguments) != 1:
                raise ArgumentError(f"the list has no command {name!r:.40} with {len(arguments)} arguments")
            self._commands[name](*arguments)
        except Error as error:  # there is no caller to raise it to
            self.error = str(error)

    def start(self) -> None:
        """Open the launch that most needs a look. A run that the user has moved in stays where it is."""
        if (number := self.listing.first_to_show) is not None:
            try:
                if not self._load(number).focus.has_moved:
                    self.open(number)
            except Error as error:
                self.error = str(error)

    def open(self, number: object) -> Debugger:
        """Open a launch at its first error or warning."""
        debugger = self._load(number)
        findings = debugger.focus.findings
        if findings and findings[0].severity != "note":
            debugger.show(debugger.focus.at_finding(0))
        return debugger

    def data(self) -> Data:
        numbers = self._numbers()
        page = numbers[self._first_row : self._first_row + _PAGE_ROWS]
        place = {"first_row": self._first_row, "rows": len(numbers), "open": self._opened, "only": self._only}
        return launches.listed(self.listing, page) | place | {"error": self.error}

    def _numbers(self) -> Sequence[int]:
        return range(len(self.listing.launches)) if self._only is None else self.listing.causes[self._only].launches

    def _load(self, given: object) -> Debugger:
        if not self.listing.launches:
            raise ArgumentError("there is no launch to open")
        number = whole_number("the launch's number", given, len(self.listing.launches) - 1)
        if self.debugger is None or number != self._opened:
            self.debugger, self._opened = self._open_launch(number), number
        if number not in self._numbers():
            self._only = None
        self._first_row = bisect_left(self._numbers(), number) // _PAGE_ROWS * _PAGE_ROWS
        return self.debugger

    def _cause_in_launches(self, given: object) -> int:
        index = whole_number("the cause's number", given, len(self.listing.causes) - 1)
        if not self.listing.causes[index].launches:
            raise ArgumentError("that finding is about the host program, and lies in no launch")
        return index

    def _open_cause(self, given: object) -> None:
        """Go to it in the open launch if that shows it, and else in the first that does."""
        cause = self.listing.causes[self._cause_in_launches(given)]
        number = self._opened if self._opened is not None and self._opened in cause.launches else cause.launches[0]
        debugger = self._load(number)
        index = [finding.cause for finding in self.listing.launches[number].findings].index(cause.finding.cause)
        debugger.show(debugger.focus.at_finding(index))

    def _list_only(self, cause: object) -> None:
        self._only, self._first_row = None if cause is None else self._cause_in_launches(cause), 0

    def _turn_page(self, by: object) -> None:
        first_row = self._first_row + whole_number("the turn", by, 1, lowest=-1) * _PAGE_ROWS
        if 0 <= first_row < len(self._numbers()):
            self._first_row = first_row
