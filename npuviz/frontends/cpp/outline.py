"""Finds the statements of a C++ file by its brackets and keywords.

It reads the text as the user wrote it, with its macros and every branch of its `#if`s, which a compiler's tree lacks.
"""

import re
from itertools import pairwise
from typing import NamedTuple

from npuviz.frontends.cpp.text import blank, code_only
from npuviz.record.outline import Block, Node, Outline, Sort, jumps_out_of

_DIRECTIVE = re.compile(r"^[ \t]*(#[ \t]*(\w*)(?:.*\\\n)*.*)", re.MULTILINE)
_TOKEN = re.compile(r"#(?:.*\\\n)*.*|\w+|::|\S")
_LOOP_PRAGMA = re.compile(r"#\s*pragma\s+(unroll|nounroll|clang\s+loop)\b")
_CALL = re.compile(r"[\w:.]+\s*(<[^()]*>)?\s*\(")
_DECLARED = re.compile(r"(?:[\w>*&]\s+|[*&,]\s*)([A-Za-z_]\w*)\s*(?=[=;,()\[{>]|:(?!:))")
_DECLARATION = re.compile(r"(?!return\b)[\w:]+(\s*<[^;]*>)?[\s*&]+[\w(]")
_CONDITIONAL = re.compile(r"\?|&&|\|\|")
_SCOPES = ("namespace", "class", "struct", "union", "enum")
_JUMPS = {"return": "return", "goto": "return", "break": "break", "continue": "continue"}


class _Token(NamedTuple):
    text: str  # for a directive: "#if", "#else", "#endif" or "#pragma"
    start: int
    end: int


def outline(file: str, source: str) -> Outline:
    code = code_only(source)
    try:
        return Outline(file, source, code, _Parser(_with_whole_branches(code)).file())
    except RecursionError:
        return Outline(file, source, code)


def _with_whole_branches(code: str) -> str:
    """Blank out the directives, but for loops' pragmas and the `#if`s whose branches hold whole statements."""
    plain = _DIRECTIVE.sub(lambda match: blank(match[0]), code)
    parts = list(plain)
    open_groups: list[list[re.Match[str]]] = []  # each `#if` with its `#else`s
    for directive in _DIRECTIVE.finditer(code):
        word = directive[2]
        if word.startswith("if"):
            open_groups.append([])
        if _LOOP_PRAGMA.match(directive[1]):
            parts[directive.start() : directive.end()] = directive[0]
        elif open_groups and word.startswith(("if", "el", "endif")):
            open_groups[-1].append(directive)
            if word == "endif":
                _settle(open_groups.pop(), plain, parts)
    return "".join(parts)


def _settle(marks: list[re.Match[str]], plain: str, parts: list[str]) -> None:
    branches = [(one.end(), other.start()) for one, other in pairwise(marks)]
    texts = [plain[start:end].strip() for start, end in branches]
    if any(text.count("{") != text.count("}") or text.count("(") != text.count(")") for text in texts):
        for start, end in branches[1:]:  # each opens or closes the same brackets, so one of them will do
            parts[start:end] = blank(plain[start:end])
        return
    before = plain[max(0, marks[0].start() - 4000) : marks[0].start()].rstrip()
    after = plain[marks[-1].end() : marks[-1].end() + 4000].lstrip()
    is_whole = all(text[-1:] in ("", ";", "{", "}") for text in (before, *texts))
    if is_whole and not any(re.match(r"else\b", text) for text in (*texts, after)):
        for mark in marks:
            parts[mark.start() : mark.end()] = mark[0]


class _Parser:
    def __init__(self, code: str) -> None:
        self._code = code
        self._tokens = [_Token(_token_text(match[0]), *match.span()) for match in _TOKEN.finditer(code)]
        self._tokens.append(_Token("", len(code), len(code)))
        self._at = 0

    @property
    def _next(self) -> str:
        return self._tokens[self._at].text

    @property
    def _end(self) -> int:
        return self._tokens[self._at - 1].end

    def _take(self) -> _Token:
        token = self._tokens[self._at]
        self._at += bool(token.text)
        return token

    def file(self) -> Block:
        root = Block(is_body=True)
        while self._next:
            self._fill(root, in_function=False)
            self._take()  # a stray brace
        return root

    def _fill(self, block: Block, *, in_function: bool) -> Block:
        while self._next not in ("", "}", "#else", "#endif"):
            for node in self._statement(in_function=in_function):
                block.add(node)
        # Beside functions and classes there can be no statement. A file with neither may be included in a function.
        block.is_closed = not in_function and any(node.sort == "definition" or node.blocks for node in block.nodes)
        return block

    def _braced(self, *, in_function: bool, is_body: bool = False) -> Block:
        self._take()
        block = self._fill(Block(is_body=is_body), in_function=in_function)
        if self._next == "}":
            self._take()
        return block

    def _body(self) -> Block:
        if self._next == "{":
            return self._braced(in_function=True)
        block = Block(is_bare=True)
        if self._next not in ("", "}", "#else", "#endif"):
            first, *others = self._statement(in_function=True)
            block.add(self._simple(first.start, [(first.start, self._end)], []) if others else first)
        return block

    def _header(self) -> tuple[int, int]:
        """Take a keyword and its condition, which may be a macro as in `if ASCEND_IS_AIC`."""
        start = self._take().start
        while self._next.isidentifier() and (self._next == "constexpr" or self._next.isupper()):
            if self._take().text != "constexpr":
                return start, self._end
        depth = 0
        while self._next == "(" or (depth and self._next):
            depth += {"(": 1, ")": -1}.get(self._take().text, 0)
            if not depth:
                break
        return start, self._end

    def _compound(self, sort: Sort, start: int, spans: list[tuple[int, int]], blocks: list[Block]) -> Node:
        header = " ".join(self._code[low:high] for low, high in spans)
        is_counted = sort == "definition" or header.startswith("for")
        declares = frozenset(_DECLARED.findall(header.partition(";")[0] + ";")) if is_counted else frozenset()
        return Node(sort, start, self._end, spans, blocks, declares, jumps_out_of(sort, blocks))

    def _statement(self, *, in_function: bool) -> list[Node]:
        word, start, _ = self._tokens[self._at]
        if word == "#pragma":
            self._take()
            nodes = [] if self._next in ("", "}", "#else", "#endif") else self._statement(in_function=in_function)
            for node in nodes[:1]:
                node.start = start  # nothing may come between it and its loop
            return nodes
        if word == "#if":
            return [self._directive(in_function=in_function)]
        if word == "{":
            return [self._compound("group", start, [], [self._braced(in_function=in_function)])]
        if word == "if":
            spans, blocks = [self._header()], [self._body()]
            if self._next == "else":
                self._take()
                blocks.append(self._body())
            return [self._compound("branch", start, spans, blocks)]
        if word in ("for", "while", "switch"):
            return [self._compound("branch" if word == "switch" else "loop", start, [self._header()], [self._body()])]
        if word == "do":
            self._take()
            blocks, spans = [self._body()], [self._header()]
            self._take()
            return [self._compound("loop", start, spans, blocks)]
        if word == "case" or (word.isidentifier() and self._tokens[self._at + 1].text == ":"):
            while self._take().text not in (":", ""):
                pass
            return [Node("definition", start, self._end, [], jumps=frozenset({"break"}))]
        return self._other(in_function=in_function)

    def _directive(self, *, in_function: bool) -> Node:
        start = self._tokens[self._at].start
        blocks: list[Block] = []
        while self._next in ("#if", "#else") and (self._next == "#else" or not blocks):
            self._take()
            blocks.append(self._fill(Block(), in_function=in_function))
        if self._next == "#endif":
            self._take()
        return self._compound("branch", start, [], blocks)

    def _other(self, *, in_function: bool) -> list[Node]:
        """Take a declaration, a definition or an expression."""
        first = self._at
        start = span_start = self._tokens[first].start
        spans, blocks, commas, depth = [], [], [], 0
        while self._next not in ("", "}", "#else", "#endif"):
            if self._next == "{":
                words = [token.text for token in self._tokens[first : self._at]]
                if not self._opens_block():
                    self._skip_braces()
                    continue
                spans.append((span_start, self._tokens[self._at].start))
                is_scope = any(word in _SCOPES for word in _without_template(words)[:3]) or words == ["extern"]
                is_macro = in_function and not is_scope and "[" not in words
                blocks.append(self._braced(in_function=not is_scope, is_body=not is_macro))
                span_start = self._end
                if not depth and self._next not in (";", ",", "(", ")", "."):
                    return [self._compound("loop" if is_macro else "definition", start, spans, blocks)]
                continue
            text = self._take().text
            depth += {"(": 1, ")": -1}.get(text, 0)
            if text == ";" and depth <= 0:
                break
            if text == "," and not depth and self._tokens[self._at - 2].text == ")":
                commas.append(self._at)
        if commas and in_function and not blocks and _CALL.match(self._code, start):
            return self._calls(first, commas)
        return [self._simple(start, [*spans, (span_start, self._end)], blocks)]

    def _opens_block(self) -> bool:
        """Say whether the next brace opens statements, and not a list of values."""
        at, depth = self._at, 0
        while (text := self._tokens[at].text) not in ("", ";", "#if"):
            depth += {"{": 1, "}": -1}.get(text, 0)
            if not depth:
                return self._tokens[at + 1].text not in (";", ",", "(", ")", ".", "{", "}")
            at += 1
        return True

    def _skip_braces(self) -> None:
        depth = 0
        while text := self._take().text:
            depth += {"{": 1, "}": -1}.get(text, 0)
            if not depth:
                return

    def _calls(self, first: int, commas: list[int]) -> list[Node]:
        """Split `f(a), g(b);` into its calls."""
        nodes = []
        for low, high in zip([first, *commas], [*commas, self._at], strict=True):
            span = self._tokens[low].start, self._tokens[high - 1].end
            is_conditional = bool(_CONDITIONAL.search(self._code, *span))
            nodes.append(Node("simple", *span, [span], is_conditional=is_conditional, ends_in_comma=high != self._at))
        return nodes

    def _simple(self, start: int, spans: list[tuple[int, int]], blocks: list[Block]) -> Node:
        code = " ".join(self._code[low:high] for low, high in spans)
        word = re.match(r"\w*", code)
        jumps = frozenset({_JUMPS[word[0]]} if word and word[0] in _JUMPS else ())
        declares = frozenset(_DECLARED.findall(_without_values(code)) if _DECLARATION.match(code) else ())
        return Node("simple", start, self._end, spans, blocks, declares, jumps, bool(_CONDITIONAL.search(code)))


def _token_text(text: str) -> str:
    if not (directive := re.match(r"#\s*(if|el|endif|pragma)", text)):
        return text
    return "#else" if directive[1] == "el" else f"#{directive[1]}"


def _without_template(words: list[str]) -> list[str]:
    depth = 0
    for at, word in enumerate(words if words[:1] == ["template"] else ()):
        depth += {"<": 1, ">": -1}.get(word, 0)
        if word == ">" and not depth:
            return words[at + 1 :]
    return words


def _without_values(declaration: str) -> str:
    """Leave `int a = f(b), c(d);` as `int a =, c(;`."""
    kept, depth, in_value = [], 0, False
    for letter in declaration:
        in_value = in_value and (depth > 0 or letter not in ",;")
        if not depth and not in_value:
            kept.append(letter)
        in_value = in_value or (letter == "=" and not depth)
        depth += (letter in "([{") - (letter in ")]}")
    return "".join(kept)
