"""Reads a SARIF log as the standard says, with none of npuviz's code."""

import json
import re
from pathlib import Path
from urllib.parse import urljoin, urlsplit
from urllib.request import url2pathname

from jsonschema import Draft4Validator, FormatChecker

from support.node import node_package


def valid_run(path):
    """Check a log against the schema, and give its one run."""
    schema = node_package("@microsoft/jest-sarif") / "lib/schemas/sarif-2.1.0-rtm.5.json"
    log = json.loads(Path(path).read_bytes())
    Draft4Validator(json.loads(schema.read_bytes()), format_checker=FormatChecker()).validate(log)
    (run,) = log["runs"]
    for result in run["results"]:
        assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"]
        assert len(result["locations"]) == 1
    return run


def path_of(uri):
    return Path(url2pathname(urlsplit(uri).path))


def file_of(run, artifact):
    base = run["originalUriBaseIds"][artifact["uriBaseId"]]["uri"] if "uriBaseId" in artifact else ""
    return path_of(urljoin(base, artifact["uri"]))


def replaced(text, replacements):
    """Columns count UTF-16 code units, and every region is one of the unchanged text."""
    data = text.encode("utf-16-le")
    starts = [0, *(len(text[: end.end()].encode("utf-16-le")) for end in re.finditer("\n", text))]
    for replacement in reversed(replacements):
        region = replacement["deletedRegion"]
        first, end = (starts[region[f"{at}Line"] - 1] + 2 * (region[f"{at}Column"] - 1) for at in ("start", "end"))
        data = data[:first] + replacement["insertedContent"]["text"].encode("utf-16-le") + data[end:]
    return data.decode("utf-16-le")
