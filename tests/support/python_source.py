"""Python kernels made from text, for tests that edit them."""

import runpy
import textwrap

_HEAD = "import npuviz\nfrom npuviz.pto import *\n\n\n@npuviz.kernel\ndef kernel({}):"


def kernel_from(path, parameters="", body="", source=None):
    """Write a kernel's file, from its body or from all its source. Give the kernel and that source."""
    source = source or _HEAD.format(parameters) + textwrap.indent(textwrap.dedent(body), "    ")
    path.write_text(source)
    return runpy.run_path(str(path))["kernel"], source
