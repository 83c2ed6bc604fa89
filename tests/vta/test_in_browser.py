"""A VTA stream in the debugger, in JupyterLab."""

from playwright.sync_api import expect

DEADLOCK = """
from npuviz import vta
stream = vta.assemble([vta.Load("INP", 0, 0x2000, 2), vta.Finish(pop_prev=True)])
device = vta.Device()
code, data = (device.mem_alloc(32, cached=False) for _ in range(2))
code.write(stream)
device.run(code.phy_addr, 2, 100)
device.last_run
"""


def test_the_disassembly_the_token_wait_and_the_registers(lab):
    with lab.notebook(DEADLOCK) as book:
        book.run(0)
        debugger = book.debugger(0)
        expect(debugger.locator(".npuviz-sentence")).to_contain_text("compute waits for a load→compute token")
        expect(debugger).to_contain_text("LOAD INP[0:2] from 0x2000")
        expect(debugger).to_contain_text("from DRAM")
        debugger.get_by_text("Launch", exact=True).click()
        expect(debugger.get_by_text("0x43c00018")).to_be_visible()
        assert not book.problems
