"""Follows the help of findings: by making their edits, or by reading their words as a user would."""

import re

from npuviz.record.edits import apply_edits

_CLAUSE = re.compile(
    r"(just before|just after|replace|delete) ((?:line \d+(?:, | and )?)+)(?:(?:add| with) `([^`]*)`)?"
)


def follow(source, findings):
    return apply_edits(source, [edit for finding in findings for edit in finding.edits])


def follow_words(source, help):
    """This shares no code with the edits. Lines are those of the one file."""
    lines = [[line] for line in source.split("\n")]
    indents = [line[: len(line) - len(line.lstrip())] for line in source.split("\n")]
    clauses = _CLAUSE.findall(help)
    assert clauses, help
    for deed, places, text in clauses:
        for at in (int(number) - 1 for number in re.findall(r"\d+", places)):
            # After a block's last line, the new one lines up with what follows, or with the kernel's first line.
            following = next((at for at in range(at + 1, len(lines)) if lines[at] and lines[at][-1].strip()), 1)
            if deed == "just after":
                lines[at].append(min(indents[at], indents[following]) + text)
            else:
                lines[at][: deed != "just before"] = [indents[at] + text] * bool(text)
    return "\n".join(line for own in lines for line in own)
