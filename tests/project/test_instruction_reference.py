import runpy

from support import ROOT


def test_the_page_is_current():
    script = runpy.run_path(str(ROOT / "docs/make_instructions.py"))
    assert script["PAGE"].read_text(encoding="utf-8") == script["page"](), "run `python docs/make_instructions.py`"
