"""A lesson's Markdown as HTML."""

import pytest

from gradkit.site.typesetting import passages
from gradkit.support.errors import GradkitError


@pytest.mark.parametrize("language", ["python", "text", ""])
def test_fenced_code_is_a_block_whose_text_is_escaped_once(language):
    (passage,) = passages(f"```{language}\na < b\n```", str)
    assert passage.html.startswith('<div class="scrolls" tabindex="0"><pre><code')
    assert passage.html.striptags() == "a < b"


def test_a_formula_that_markdown_cuts_in_two_is_refused():
    with pytest.raises(GradkitError, match="move that sign to the line above"):
        list(passages("So\n$$a\n- b$$", str))
    (passage,) = passages("So\n$$a -\nb$$, and `$$` is code.", str)
    assert passage.html.count("<math") == 1
