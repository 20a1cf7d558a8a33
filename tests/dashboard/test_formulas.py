import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markupsafe import Markup

from gradkit.dashboard.formulas import DEEPEST_BRACES, LONGEST_FORMULA, with_formulas
from gradkit.gradebook.people import find_learner
from gradkit.source.cells import MAX_ANSWER_CHARACTERS
from tests.dashboard.support import MARKUP

PIECES = [
    *("$", "$$", "{", "}", "`", "^", "x", " ", "\n", "\0", "\x01", '"', "&", "\\\\", MARKUP),
    *(r"\text{", r"\operatorname{", r"\color{red}", r"\label{main}", r"\eqref{main}"),
    *(r"\begin{align}", r"\end{align}", "[a](javascript:b)"),
]


def test_formulas_are_set_and_the_rest_stays_as_typed():
    shown = with_formulas("a*b*c is $x^2$,\nnot `$y$` or <b>. $$ \\frac{1}{2} $$")
    assert shown.startswith('<div>a*b*c is <span class="math inline"><math><msup><mi>x</mi>')
    assert ",\nnot <code>$y$</code> or &lt;b&gt;. " in shown
    assert '<math display="block"><mfrac>' in shown


def test_a_stray_dollar_sign_spoils_only_its_paragraph():
    assert with_formulas("One $.\n\n$x$").startswith("<div>One $.</div><div><span")


@pytest.mark.parametrize(
    "text",
    [
        "It costs $5 or $6.",
        r"$\nonsense <b>$",
        r"$\newcommand{\a}{\a\a}\a$",
        "$" + "x" * (LONGEST_FORMULA + 1) + "$",
        "$" + "{" * (DEEPEST_BRACES + 1) + "x" + "}" * (DEEPEST_BRACES + 1) + "$",
        "$" + "{" * (MAX_ANSWER_CHARACTERS - 2) + "$",
    ],
    ids=["money", "unknown", "macro", "long", "deep", "deepest"],
)
def test_what_cannot_be_set_loses_nothing(text):
    shown = with_formulas(text)
    assert "<math" not in shown
    assert Markup(shown).striptags() == text


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join), st.sampled_from(["", "$$"]))
def test_an_answer_brings_no_markup_of_its_own(text, fence):
    for tag in re.findall(r"<[^>]*>", with_formulas(fence + text + fence)):
        assert re.match(r"</?(m[a-z]+|span|div|code|a)\b", tag)
        assert not re.search(r" (style|id|href|src|on\w+)=", tag)


def test_a_marker_sees_the_formulas_and_what_was_typed(staff, book):
    page = staff.text(f"/assignments/first/written/why_triple/{find_learner(book, 'ann').id}")
    assert "<math><mn>3</mn><mi>x</mi></math>" in page
    assert "It scales: $3x$" in page
