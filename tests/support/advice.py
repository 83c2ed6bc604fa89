"""Follows a finding's help as a reader would: by its words alone."""

import re

_ADD = re.compile(r"just (before|after) ((?:[^`;]|`\w+`)*?), add `([^`]*)`")
_PRIME = re.compile(r"needs a set of its own: before the loop around line (\d+), add `([^`]*)`")
_AT_THE_END = re.compile(r"at the end, add `([^`]*)`")
_REPLACE = re.compile(r"replace it with `([^`]*)`")


def follow(source, findings):
    """Give the source with the help of all these findings applied. Its line numbers do not change."""
    lines = source.split("\n")

    def add(number, code, side):
        indent, text = re.fullmatch(r"(\s*)(.*?)\s*(?://.*)?", lines[number - 1]).groups()
        ended = text if text.endswith((";", "{", "}")) else f"{text};"
        lines[number - 1] = indent + (f"{code} {text}" if side == "before" else f"{ended} {code}")

    def replace(number, code):
        lines[number - 1] = re.sub(r"\S.*", code, lines[number - 1])

    for finding in findings:
        for side, places, code in _ADD.findall(finding.help):
            for number in re.findall(r"line (\d+)", places):
                add(int(number), code, side)
        for number, code in _PRIME.findall(finding.help):
            add(max(n for n in range(1, int(number)) if lines[n - 1].lstrip().startswith("for ")), code, "before")
        for code in _AT_THE_END.findall(finding.help):
            add(max(n for n, text in enumerate(lines, 1) if re.search(r"_flag\(|TSTORE|_barrier", text)), code, "after")
        for code in _REPLACE.findall(finding.help):
            replace(finding.lines[0], code)
        if finding.kind == "unneeded-sync" and finding.help.startswith("remove"):
            for number in finding.lines:
                replace(number, "0;")
    return "\n".join(lines)
