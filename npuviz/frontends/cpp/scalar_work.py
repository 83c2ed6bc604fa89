"""Makes a user's function count its arithmetic and its branches, which runtime/pacing.cpp reports with the next call.

The IR is not optimised, so loads and stores of variables are not counted: a real build keeps those in registers.
"""

import re

from npuviz.isa.pacing import LeadUp

DECLARATION = "@npuviz_operations = external global i64\n"
_BRANCH = 1 << 32  # one word holds both counts

_OPERATION = re.compile(
    r"\s+\S+ = (?:f?add|f?sub|f?mul|[fsu]div|[fsu]rem|shl|[al]shr|and|or|xor|[if]cmp|select|fneg|fpto[su]i|[su]itofp) "
)
_CHOICE = re.compile(r"\s+(?:br i1|switch) ")
_LEAVING = re.compile(r"\s+(?:\S+ = )?(?:tail )?(?:call(?! [^@]*@llvm\.)|br|switch|ret) ")


def counting(lines: list[str]) -> list[str]:
    """Add to the count once for each stretch of a function's body that is never left midway."""
    out: list[str] = []
    operations = 0
    for line in lines:
        operations += _BRANCH if _CHOICE.match(line) else bool(_OPERATION.match(line))
        if operations and _LEAVING.match(line):
            name = f"%npuviz.operations.{len(out)}"
            out += [
                f"  {name} = load i64, ptr @npuviz_operations",
                f"  {name}.more = add i64 {name}, {operations}",
                f"  store i64 {name}.more, ptr @npuviz_operations",
            ]
            operations = 0
        out.append(line)
    return out


def lead_up(word: int) -> LeadUp:
    """Read what runtime/pacing.cpp has added to a record."""
    branches, operations = divmod(word >> 1, _BRANCH)
    return LeadUp(bool(word & 1), operations, branches)
