import math
import re
from contextlib import suppress
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lipfold import InputError
from lipfold.speech.grammar import FINAL, START, Grammar
from lipfold.speech.vocabulary import read_grammar


def chance(grammar, words):
    """That of the sentence's likeliest path; 0 if there is none."""
    best, todo = {}, [(START, 0, 1.0)]
    while todo:
        node, said, reached = todo.pop()
        if reached > best.get((node, said), 0):
            best[node, said] = reached
            for source, target, word, log_chance in grammar.arcs:
                if source == node and (word is None or words[said : said + 1] == [word]):
                    todo.append((target, said + (word is not None), reached * math.exp(log_chance)))
    return best.get((FINAL, len(words)), 0)


def sentences(grammar, longest=4):
    every = (list(words) for n in range(longest + 1) for words in product(grammar.words, repeat=n))
    return {" ".join(words) for words in every if chance(grammar, words)}


def joined(jsgf, pattern):
    return lambda parts: (jsgf.format(*(p[0] for p in parts)), pattern.format(*(p[1] for p in parts)))


# The same expansion as JSGF and as a regular expression.
ATOMS = [("a", "a"), ("b", "b"), ('"a b"', "ab"), ("<NULL>", ""), ("<VOID>", "(?!)"), ("<bs>", "b+")]
FORMS = [
    ("{} /* then */ {}", "{}{}"),
    ("({} | {})", "(?:{}|{})"),
    ("(/3/ {} | // rare\n /0.5/ {})", "(?:{}|{})"),
    ("(/1/ {} | /0/ {})", "{}"),
    ("[{}]", "(?:{})?"),
    ("({})*", "(?:{})*"),
    ("({})+ {{tag | ; }}", "(?:{})+"),
]
expansions = st.recursive(
    st.sampled_from(ATOMS),
    lambda inner: st.one_of([st.tuples(inner, inner).map(joined(*form)) for form in FORMS]),
    max_leaves=12,
)


@settings(max_examples=150)
@given(expansions)
def test_a_grammar_allows_what_the_same_regular_expression_matches(expansion):
    jsgf, pattern = expansion
    grammar = Grammar.from_jsgf(f"public <s> = {jsgf} | c; <bs> = b [<bs>];")
    for letters in (list(letters) for n in range(5) for letters in product("ab", repeat=n)):
        assert bool(chance(grammar, letters)) == bool(re.fullmatch(pattern, "".join(letters))), letters


PIECES = [
    "public",
    "<s>",
    "<t>",
    "<NULL>",
    "<VOID>",
    "a",
    "é",
    "/2/",
    "/x/",
    "grammar",
    "import",
    "#JSGF",
    "\n",
]


@settings(max_examples=400)
@given(st.integers(0, 40), st.integers(0, 4), st.lists(st.sampled_from([*PIECES, *';=|*+()[]{}<>/"\\\0'])))
def test_a_mangled_grammar_is_read_or_its_line_is_named(place, dropped, pieces):
    text = "public <s> = a [<t>] b*;\n<t> = (c | d) <t> | e;"
    text = text[:place] + " ".join(pieces) + text[place + dropped :]
    try:
        assert Grammar.from_jsgf(text).words
    except InputError as error:
        assert 1 <= int(re.match(r"line (\d+): ", str(error))[1]) <= text.count("\n") + 1


@given(st.text())
def test_any_text_gives_a_grammar_or_an_input_error(text):
    with suppress(InputError):
        assert Grammar.from_jsgf(f"public <s> = {text};").words


def test_weights_become_chances():
    grammar = Grammar.from_jsgf("public <s> = (/3/ yes | /1.0f/ no) [please];")
    assert [chance(grammar, words) for words in (["yes"], ["no", "please"])] == pytest.approx([3 / 8, 1 / 8])


def test_public_rules_qualified_names_and_recursion_through_another_rule():
    text = "\n#JSGF V1.0 UTF-8;\ngrammar x.y; public <s> = a <y.t>; <t> = b <x.y.s> | <NULL>; public <u> = c;"
    assert sentences(Grammar.from_jsgf(text), 5) == {"a", "a b a", "a b a b a", "c"}


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ("import <other.*>;", "line 2: imports are not supported"),
        ("public <s> = a\n<t>;", "line 3: <t> is not defined"),
        ("public <s> = a;\n<s> = b;", "line 3: <s> is already defined"),
        ("public <s> = a |\n<s> b;", "line 3: .*only right recursion"),
        ("public <s> = a [<s>] b;", "line 2: .*only right recursion"),
        ("public <s> = a <s>*;", "line 2: .*only right recursion"),
        ("public <s> = (a\n| b;", r"line 3: expected '\)' to close the '\(' of line 2"),
        ("public <s> = a\npublic <t> = b;", "line 3: expected ';' to end the rule <s> of line 2"),
        ("public <s> = a | ;", "line 2: expected a word"),
        ("public <s> = /2/ a | b;", "line 2: either every alternative has a weight"),
        ("public <s> = /-2/ a | /1/ b;", "line 2: the weight /-2/ is not"),
        ("public <s> = /1e999/ a | /1/ b;", "line 2: the weights must add up"),
        ('public <s> = "a;', "line 2: a quotation is never closed"),
        ("public <s> = a; /* b", "line 2: a comment is never closed"),
        ("<s> = a;", "line 2: no rule is public"),
        ("public <s> = a <VOID>;", "line 2: the grammar allows no sentence"),
    ],
)
def test_an_error_names_the_file_the_line_and_the_cause(rules, message, tmp_path):
    (tmp_path / "bad.jsgf").write_text(f"#JSGF V1.0;\n{rules}")
    with pytest.raises(InputError, match=f"bad.jsgf: {message}"):
        read_grammar(tmp_path / "bad.jsgf")


def doubling(last):
    return "public " + "".join(f"<r{n}> = <r{n + 1}> <r{n + 1}>;" for n in range(60)) + f"<r60> = {last};"


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        (doubling("a"), "20,000 words and links"),
        (doubling("<VOID>"), "20,000 words and links"),
        ("public <s> = " + "(" * 50_000, "nested deeper than the limit of 100"),
        (
            "public " + "".join(f"<r{n}> = a <r{n + 1}>;" for n in range(3000)) + "<r3000> = a;",
            "limit of 400",
        ),
        ("public <s> = " + "a " * 250_000 + ";", "500,000 characters"),
    ],
    ids=["doubling", "doubling nothing", "brackets", "references", "characters"],
)
def test_a_grammar_past_a_limit_is_refused(text, limit):
    with pytest.raises(InputError, match=limit):
        Grammar.from_jsgf(text)


def test_a_file_as_notepad_saves_it_reads_the_same(tmp_path):
    (tmp_path / "saved.jsgf").write_bytes("\ufeff#JSGF V1.0;\r\npublic <s> = cafe\u0301\xa0水;\r\n".encode())
    assert read_grammar(tmp_path / "saved.jsgf") == Grammar.from_jsgf("public <s> = café 水;")


def test_the_word_loop_allows_any_order_and_favours_the_one_seen():
    loop = Grammar.word_loop([["a", "b"], ["a", "b"], ["a", "c"]])
    assert len(sentences(loop, 3)) == 1 + 3 + 9 + 27
    # Witten-Bell: (count + kinds of follower * unigram) / (total + kinds of follower).
    assert chance(loop, ["a", "b"]) == pytest.approx((3 + 3 / 9) / 4 * (2 + 2 * 2 / 9) / 5 * (2 + 3 / 9) / 3)
    assert chance(loop, ["a", "b"]) > chance(loop, ["a", "c"]) > chance(loop, ["b", "a"])
