"""Seeded property tests of the parsers that face a learner: replies and code."""

import ast
import contextlib
from functools import partial

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from gradkit.diagnosis.failures import Explainer
from gradkit.judge.compare import examine
from gradkit.judge.verdict import conclude
from gradkit.records import wire
from gradkit.records.messages import Returned, Source
from gradkit.records.submission import Submission
from gradkit.source.cells import read_sources
from gradkit.source.parsing import parse_cell
from gradkit.source.script import Script

seeded = settings(derandomize=True, deadline=None, database=None)
dtypes = st.sampled_from(["?", "i1", "u8", "f2", "f4", "f8", "c16"])
leaves = arrays.arrays(dtypes, arrays.array_shapes(min_dims=0, min_side=0, max_side=4))
leaves |= st.none() | st.floats() | st.integers(-(2**62), 2**62) | st.text(max_size=5)
values = st.recursive(
    leaves,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.tuples(inner, inner)
        | st.dictionaries(st.text(max_size=2), inner, max_size=2)
    ),
    max_leaves=6,
)


@seeded
@given(values)
def test_values_survive_the_wire(value):
    np.testing.assert_equal(wire.unpack(wire.pack(value)), value)


@seeded
@given(values, st.lists(st.tuples(st.integers(0, 10**4), st.integers(0, 255)), max_size=3))
def test_any_reply_gets_a_verdict(dummy_judge, value, damage):
    data = bytearray(wire.pack(value))
    for position, byte in damage:
        data[position % len(data)] = byte
    for suite in (dummy_judge.suites[name] for name in ("triple", "tripled_totals")):
        reply = Returned([bytes(data)], changed=[-1, 99])

        def run(cases, suite=suite, reply=reply):
            return [examine(suite, case, reply, None) for case in cases]

        result = conclude(
            suite,
            run(suite.cases),
            Explainer(dummy_judge.course.settings.limits, {}),
            dummy_judge.suites.predictor,
            partial(dummy_judge.suites.varied, suite),
            run,
        )
        assert result.score == 0
        assert result.message


fragments = st.sampled_from(
    [
        *("x = (", ")", "'''", "    y = 1", "\tz", "%time", "!ls", "# %%", "@f", "else:", "\\"),
        *(
            "class A:",
            "def f(:",
            "import",
            "\f",
            "return",
            "for a in b:",
            "é = '\\N{x}'",
            "1" * 5000,
        ),
    ]
)


@seeded
@given(st.lists(fragments | st.text(max_size=8), max_size=8))
def test_any_text_is_parsed_or_reported(lines):
    code = "\n".join(lines)
    script = Script(Source.of_script("a.py", code))
    for name in list(script.sources_of):
        assert script.needed_for(name, ())[0]
    with contextlib.suppress(SyntaxError, ValueError):
        expected = ast.parse(code).body
        assert list(map(ast.dump, parse_cell(code)[0])) == list(map(ast.dump, expected))


@seeded
@given(st.lists(fragments.filter(lambda line: line[0] not in " \t\f\\)e"), max_size=6))
def test_rubbish_after_a_function_does_not_cost_it(lines):
    code = "\n".join(["def answer(x):", "    return x", *lines])
    assert Script(Source.of_script("a.py", code)).kind_of("answer") == "function"


@seeded
@given(st.binary(max_size=40) | st.just(b'{"cells": [{"source": 3}]}') | st.just(b"[" * 10**5))
def test_any_notebook_is_read_or_reported(data):
    reading = read_sources(Submission("a", {"a.ipynb": data}))
    assert len(reading.sources) + len(reading.unreadable) == 1
