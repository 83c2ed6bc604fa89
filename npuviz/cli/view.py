"""`npuviz view`: open a saved run, or a folder of them, in the debugger."""

import argparse
import sys
import threading
import webbrowser
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from npuviz.api.run import Run, debugger_of
from npuviz.cli.outputs import check_outputs
from npuviz.debugger.debugger import Debugger
from npuviz.debugger.launch_list import LaunchList
from npuviz.debugger.listing import Listing
from npuviz.debugger.views import launches, still
from npuviz.formats import saved
from npuviz.formats.launch_folder import INDEX
from npuviz.formats.launch_index import LaunchIndex
from npuviz.util.errors import ArgumentError

_TORN = "The list ends in the middle of a line, as a crash would leave it, so its last entry is missing."


def add_parser(add: Callable[..., argparse.ArgumentParser]) -> None:
    parser = add(
        "view",
        help="open a saved run, or a program's saved launches, in the debugger",
        description="Print the findings, and serve the debugger to a browser on this machine until Ctrl-C.",
        allow_abbrev=False,
    )
    option = parser.add_argument
    option("file", type=Path, metavar="PATH", help="a saved run, or the folder that `npuviz run --save` wrote")
    option("--launch", type=int, metavar="N", help="of a folder; default: the first with an error, else a warning")
    option("--html", type=Path, metavar="PAGE", help="write the run as one web page, and serve nothing")
    option("--port", type=int, default=0, metavar="N", help="default: any that is free")
    option("--no-browser", action="store_true", help="only print the address")
    option("--max-bytes", type=float, default=saved.MAX_BYTES, metavar="N", help="the memory that a run may take")
    parser.set_defaults(run=_run)


def _run(options: argparse.Namespace) -> int:
    check_outputs([options.html], options.file)
    if options.file.is_dir():
        _view_folder(options.file, options)
    elif options.file.name == INDEX:
        _view_folder(options.file.parent, options)
    else:
        _view_file(options)
    return 0


def _view_file(options: argparse.Namespace) -> None:
    run = Run(*saved.load(options.file, options.max_bytes))
    if options.launch is not None:
        raise ArgumentError(f"--launch picks one of a folder's launches, and {options.file} is a single run")
    _print(still.text(debugger_of(run).focus))
    if options.html:
        run.to_html(options.html)
    else:
        _serve(debugger_of(run), options)


def _view_folder(folder: Path, options: argparse.Namespace) -> None:
    if options.html and options.html.exists() and (options.html.name == INDEX or options.html.suffix == ".npuviz"):
        raise ArgumentError(f"writing {options.html} would replace an input; give it a name of its own")
    index = LaunchIndex(folder)
    listing = Listing(str(folder), index.launches, index.host_findings, _TORN * index.is_torn)
    _print(launches.text(listing))
    number = listing.first_to_show if options.launch is None else options.launch
    shown = LaunchList(listing, lambda number: Debugger(*index.load(number, options.max_bytes)))
    if options.html:
        focus = shown.open(number).focus
        run = Run(focus.record, focus.findings)
        debugger_of(run).show(focus)
        run.to_html(options.html)
        _print(f"\nnpuviz: {options.html} holds launch {number}; choose another with --launch N")
    elif options.launch is not None:
        shown.open(number)
        _serve(shown, options)
    elif listing.launches:
        shown.start()
        if shown.error:  # the other launches may still open
            print(f"npuviz: warning: {_printable(shown.error)}", file=sys.stderr)
        _serve(shown, options)


def _printable(text: str) -> str:
    """The files may be a stranger's, and a terminal obeys control characters."""
    return "".join(char if char.isprintable() or char in "\n\t" else "?" for char in text)


def _print(text: str) -> None:
    print(_printable(text), flush=True)


def _serve(shown: Debugger | LaunchList, options: argparse.Namespace) -> None:
    from npuviz.ui.web.server import Server  # loads Bokeh

    with Server(shown, options.port) as server, suppress(KeyboardInterrupt):
        print(f"\nnpuviz: the debugger is at {server.url} until Ctrl-C", flush=True)
        if not options.no_browser:
            threading.Thread(target=webbrowser.open, args=[server.url], daemon=True).start()  # which may block
        server.serve_forever()
