"""Follows the help of findings by making their edits."""

from npuviz.record.edits import apply_edits


def follow(source, findings):
    return apply_edits(source, [edit for finding in findings for edit in finding.edits])
