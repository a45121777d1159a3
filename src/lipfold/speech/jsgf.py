"""The syntax of the JSpeech Grammar Format: text to rules."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, NoReturn, TypeAlias

from lipfold.core.errors import InputError
from lipfold.speech.words import split_words

MAX_CHARACTERS = 500_000
MAX_NESTING = 100

TOKEN = re.compile(
    r"""(?P<skip>\s+|//[^\n]*|/\*.*?\*/|\#JSGF[^;\n]*;)
      | (?P<tag>\{(?:[^\\}]|\\.)*+\})
      | "(?P<quoted>(?:[^\\"\n]|\\.)*+)"
      | <(?P<rule>[^<>\s]+)>
      | /(?!\*)(?P<weight>[^/\n]*)/
      | (?P<mark>[;=|*+()\[\]])
      | (?P<word>[^\s;=|*+()\[\]<>{}/"\#][^\s;=|*+()\[\]<>{}/"]*)""",
    re.VERBOSE | re.DOTALL,
)
STRAYS = {
    "/*": "a comment is never closed",
    "/": "a weight is never closed",
    '"': "a quotation is never closed",
    "{": "a tag is never closed",
    "<": "a rule's name is written <name>, without spaces",
    "#": "the header is '#JSGF V1.0;', and comments start with //",
}


@dataclass(frozen=True)
class Word:
    text: str


@dataclass(frozen=True)
class Reference:
    name: str
    line: int


@dataclass(frozen=True)
class Series:
    """Its parts one after another. With none it is <NULL>."""

    parts: tuple["Expansion", ...]


@dataclass(frozen=True)
class Choice:
    """One of its options, each with its chance. With none it is <VOID>."""

    options: tuple[tuple[float, "Expansion"], ...]


@dataclass(frozen=True)
class Repeat:
    """Its part, once or more."""

    part: "Expansion"


Expansion: TypeAlias = Word | Reference | Series | Choice | Repeat
NULL, VOID = Series(()), Choice(())


class Rule(NamedTuple):
    expansion: Expansion
    public: bool
    line: int


class Token(NamedTuple):
    kind: str  # A group of TOKEN, the mark itself, or "end".
    text: str
    line: int


def parse_jsgf(text: str) -> dict[str, Rule]:
    """The rules by name, every reference among them defined."""
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"the grammar is longer than the limit of {MAX_CHARACTERS:,} characters")
    return _Parser(text).grammar()


def refuse(line: int, cause: str) -> NoReturn:
    raise InputError(f"line {line}: {cause}")


def _tokens(text: str) -> Iterator[Token]:
    position, line, last_line = 0, 1, 1
    while position < len(text):
        match = TOKEN.match(text, position)
        if not match or not match.lastgroup:
            causes = (cause for start, cause in STRAYS.items() if text.startswith(start, position))
            refuse(line, next(causes, f"unexpected {text[position]!r}"))
        kind, content = match.lastgroup, match[match.lastgroup]
        if kind != "skip":
            yield Token(content if kind == "mark" else kind, content, line)
            last_line = line
        position, line = match.end(), line + match[0].count("\n")
    yield Token("end", "", last_line)


class _Parser:
    def __init__(self, text: str) -> None:
        self.tokens = _tokens(text)
        self.next = self.last = next(self.tokens)
        self.name = ""
        self.references: list[Reference] = []

    def grammar(self) -> dict[str, Rule]:
        if self.accept("word", "grammar"):
            self.name = self.expect("word", "the grammar's name").text
            self.expect(";", "';'")
        rules: dict[str, Rule] = {}
        while self.next.kind != "end":
            if self.accept("word", "import"):
                refuse(self.last.line, "imports are not supported: copy the rules into this file")
            public = self.accept("word", "public")
            _, name, line = self.expect("rule", "a rule such as 'public <name> = ...;'")
            if name in rules or name in ("NULL", "VOID"):
                refuse(line, f"<{name}> is already defined")
            self.expect("=", "'='")
            rules[name] = Rule(self.choice(0), public, line)
            self.expect(";", f"';' to end the rule <{name}> of line {line}")
        for reference in self.references:
            if reference.name not in rules:
                refuse(reference.line, f"<{reference.name}> is not defined")
        if not any(rule.public for rule in rules.values()):
            refuse(self.next.line, "no rule is public: write 'public' before the rule for a whole sentence")
        return rules

    def choice(self, depth: int) -> Expansion:
        line = self.next.line
        if depth > MAX_NESTING:
            refuse(line, f"brackets are nested deeper than the limit of {MAX_NESTING}")
        weights, options = [], []
        while True:
            if self.accept("weight"):
                weights.append(self.weight())
            parts = [self.item(depth)]
            while self.next.kind in ("word", "quoted", "rule", "(", "["):
                parts.append(self.item(depth))
            options.append(parts[0] if len(parts) == 1 else Series(tuple(parts)))
            if not self.accept("|"):
                break
        if weights and len(weights) != len(options):
            refuse(line, "either every alternative has a weight or none has")
        weights = weights or [1.0] * len(options)
        total = sum(weights)
        if not 0 < total < math.inf:
            refuse(line, "the weights must add up to a number above zero")
        if len(options) == 1:
            return options[0]
        return Choice(tuple((weight / total, part) for weight, part in zip(weights, options, strict=True)))

    def weight(self) -> float:
        number = re.fullmatch(r"\s*((?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?)[fF]?\s*", self.last.text)
        if not number:
            refuse(self.last.line, f"the weight /{self.last.text[:20]}/ is not a number from zero up")
        return float(number[1])

    def item(self, depth: int) -> Expansion:
        part = self.atom(depth)
        marks = set()
        while self.accept("*") or self.accept("+") or self.accept("tag"):
            marks.add(self.last.kind)
        if "*" in marks:
            return _optional(Repeat(part))
        return Repeat(part) if "+" in marks else part

    def atom(self, depth: int) -> Expansion:
        for opening, closing in ("()", "[]"):
            if self.accept(opening):
                line = self.last.line
                inner = self.choice(depth + 1)
                self.expect(closing, f"'{closing}' to close the '{opening}' of line {line}")
                return inner if opening == "(" else _optional(inner)
        if self.accept("rule"):
            return self.reference()
        if self.accept("quoted"):
            words = split_words(re.sub(r"\\(.)", r"\1", self.last.text))
        else:
            words = split_words(self.expect("word", "a word, a <rule> or a bracket").text)
        return Word(words[0]) if len(words) == 1 else Series(tuple(map(Word, words)))

    def reference(self) -> Expansion:
        _, name, line = self.last
        if name in ("NULL", "VOID"):
            return NULL if name == "NULL" else VOID
        grammar, _, local = name.rpartition(".")
        if grammar and grammar in (self.name, self.name.rpartition(".")[2]):
            name = local
        self.references.append(Reference(name, line))
        return self.references[-1]

    def accept(self, kind: str, text: str | None = None) -> bool:
        if self.next.kind != kind or text not in (None, self.next.text):
            return False
        self.last, self.next = self.next, next(self.tokens)
        return True

    def expect(self, kind: str, wanted: str) -> Token:
        if not self.accept(kind):
            found = "the end of the file" if self.next.kind == "end" else repr(self.next.text[:40])
            refuse(self.next.line, f"expected {wanted}, but found {found}")
        return self.last


def _optional(part: Expansion) -> Choice:
    return Choice(((0.5, part), (0.5, NULL)))
