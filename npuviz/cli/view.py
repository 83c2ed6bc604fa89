"""`npuviz view`: open a saved run in the debugger."""

import argparse
import io
import threading
import webbrowser
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from pathlib import Path

from npuviz.api.run import debugger_of, open_run
from npuviz.cli.outputs import check_outputs
from npuviz.debugger.views import still
from npuviz.formats import saved


def add_parser(add: Callable[..., argparse.ArgumentParser]) -> None:
    parser = add(
        "view",
        help="open a saved run in the debugger",
        description="Print a saved run's findings, and serve its debugger to a browser on this machine until Ctrl-C.",
        allow_abbrev=False,
    )
    option = parser.add_argument
    option("file", type=Path, metavar="FILE", help="what `run.save` or `npuviz check --save` wrote")
    option("--html", type=Path, metavar="PAGE", help="write it as one web page, and serve nothing")
    option("--port", type=int, default=0, metavar="N", help="default: any that is free")
    option("--no-browser", action="store_true", help="only print the address")
    option("--max-bytes", type=float, default=saved.MAX_BYTES, metavar="N", help="the memory that the run may take")
    parser.set_defaults(run=_run)


def _run(options: argparse.Namespace) -> int:
    check_outputs([options.html], options.file)
    with redirect_stdout(io.StringIO()):  # the page shows what the kernel printed
        run = open_run(options.file, max_bytes=options.max_bytes)
    # The file may be a stranger's, and a terminal obeys control characters.
    print(
        "".join(char if char.isprintable() or char in "\n\t" else "?" for char in still.text(debugger_of(run).focus)),
        flush=True,
    )
    if options.html:
        run.to_html(options.html)
        return 0
    from npuviz.ui.web.server import Server  # loads Bokeh

    with Server(debugger_of(run), options.port) as server, suppress(KeyboardInterrupt):
        print(f"\nnpuviz: the debugger is at {server.url} until Ctrl-C", flush=True)
        if not options.no_browser:
            threading.Thread(target=webbrowser.open, args=[server.url], daemon=True).start()  # which may block
        server.serve_forever()
    return 0
