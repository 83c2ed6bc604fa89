"""Drives a real JupyterLab, started by `npuviz lab`, in Chromium."""

import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager

import nbformat
from playwright.sync_api import expect, sync_playwright

from support import ROOT

CHROMIUM = os.environ.get("NPUVIZ_CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
_FLAGS = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update "
    "--disable-sync"
)
_KERNEL_READY = """() => {
  const kernel = window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel;
  return kernel?.connectionStatus === "connected" && kernel.status === "idle"
    && !document.querySelector("#jupyterlab-splash");
}"""

expect.set_options(timeout=60_000)

ADD = """
import numpy as np, npuviz
from npuviz import examples
x = (np.arange(20 * 4 * 64) % 64 / 8).astype("float16")
def add(path=examples.path("pingpong_add.cpp")):
    return npuviz.load(path, defines={"TILE": 64}).launch(x, x, x * 0, x.size, block_dim=20)
"""


def expect_count(debugger, done):
    expect(debugger.locator(".npuviz-count")).to_have_text(f"{done} / 56")


def click_at(element, across, down):
    box = element.bounding_box()
    element.click(position={"x": box["width"] * across, "y": box["height"] * down})


class Lab:
    def __init__(self, browser, url, token, folder):
        self.browser, self.url, self.token, self.folder = browser, url, token, folder

    def api(self, path, method="GET"):
        request = urllib.request.Request(f"{self.url}/api/{path}?token={self.token}", method=method)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=30) as response:
            return json.loads(response.read() or "null")

    def stop_kernels(self):
        for session in self.api("sessions"):
            self.api(f"sessions/{session['id']}", "DELETE")

    @contextmanager
    def notebook(self, *cells, size=(1000, 900), scale=1):
        """Open a new notebook of these cells; with none, whatever `npuviz lab` opens."""
        name = secrets.token_hex(4)
        address = f"{self.url}/?token={self.token}"
        if cells:
            metadata = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
            book = nbformat.v4.new_notebook(
                cells=[nbformat.v4.new_code_cell(cell) for cell in cells], metadata=metadata
            )
            nbformat.write(book, self.folder / f"{name}.ipynb")
            address = f"{self.url}/lab/workspaces/{name}/tree/{name}.ipynb?token={self.token}"
        context = self.browser.new_context(viewport={"width": size[0], "height": size[1]}, device_scale_factor=scale)
        try:
            yield Notebook(context.new_page(), self.url, address)
        finally:
            context.close()
            self.stop_kernels()


class Notebook:
    def __init__(self, page, origin, address):
        self.page, self.problems = page, []
        page.set_default_timeout(90_000)
        page.on("pageerror", lambda error: "blob:" in (error.stack or "") and self.problems.append(error.stack))
        page.route(lambda url: url.startswith("http") and not url.startswith(origin), self._refuse)
        page.goto(address)
        self.wait_for_kernel()
        page.evaluate("jupyterapp.shell.collapseLeft()")

    def _refuse(self, route):
        self.problems.append(f"a request left the machine: {route.request.url}")
        route.abort()

    def wait_for_kernel(self):
        self.page.wait_for_function(_KERNEL_READY)

    def command(self, name, **arguments):
        self.page.evaluate(
            "async ([name, args]) => { await jupyterapp.commands.execute(name, args) }", [name, arguments]
        )

    def run(self, cell):
        """Run a cell, and give its element."""
        self.page.evaluate("cell => { jupyterapp.shell.currentWidget.content.activeCellIndex = cell }", cell)
        self.command("notebook:run-cell")
        return self.cell(cell)

    def cell(self, number):
        return self.page.locator(f'.jp-Cell[data-windowed-list-index="{number}"]')

    def debugger(self, cell, number=0):
        """Wait for a cell's debugger or panel to be drawn, and give it."""
        widget = self.cell(cell).locator(".npuviz").nth(number)
        widget.locator('.npuviz-board[data-ready="true"]').wait_for()
        return widget


def _free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def _environment(home):
    settings = {
        "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
        "docmanager-extension/plugin": {"autosave": False},
        "notebook-extension/tracker": {"windowingMode": "none"},
    }
    for name, values in settings.items():
        path = home / f"JUPYTERLAB_SETTINGS_DIR/@jupyterlab/{name}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(values))
    names = "JUPYTER_CONFIG_DIR JUPYTER_DATA_DIR JUPYTER_RUNTIME_DIR IPYTHONDIR "
    names += "JUPYTERLAB_SETTINGS_DIR JUPYTERLAB_WORKSPACES_DIR"
    return {**os.environ, **{name: str(home / name) for name in names.split()}, "PYTHONPATH": str(ROOT)}


@contextmanager
def running_lab(home):
    port, token = _free_port(), secrets.token_hex(16)
    options = (
        f"--no-browser --ip=127.0.0.1 --port={port} --IdentityProvider.token={token} --ServerApp.port_retries=0 "
        "--LabApp.expose_app_in_browser=True --LabApp.news_url=None --LabApp.extension_manager=readonly "
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"
    )
    command = [sys.executable, "-m", "npuviz", "lab", str(home / "notebooks"), *options.split()]
    environment = _environment(home)
    with (home / "server.log").open("w") as log, sync_playwright() as playwright:
        server = subprocess.Popen(command, env=environment, stdout=log, stderr=log, stdin=subprocess.DEVNULL)
        try:
            browser = playwright.chromium.launch(executable_path=CHROMIUM, args=_FLAGS.split())
            lab = Lab(browser, f"http://127.0.0.1:{port}", token, home / "notebooks")
            for _ in range(600):
                assert server.poll() is None, (home / "server.log").read_text()
                try:
                    lab.api("status")
                    break
                except OSError:
                    time.sleep(0.2)
            yield lab
        finally:
            server.terminate()
            server.wait(60)
