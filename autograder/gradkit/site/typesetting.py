"""A lesson's Markdown, formulas and code as HTML."""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup
from math_core import LatexError, LatexToMathML
from mdit_py_plugins.dollarmath import dollarmath_plugin
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from gradkit.support.errors import GradkitError

_FITS_A_PHONE = 28  # symbols; a formula cannot wrap, so a longer one may have to scroll
_STACKED = re.compile(r"[_^]|frac|sqrt|begin")  # these would mislead as plain text
_FORMULAS = LatexToMathML()
_LEXER, _FORMATTER = PythonLexer(), HtmlFormatter(nowrap=True)
_BACKTICKS = MarkdownIt("zero").enable("backticks")
_SCROLLING = re.compile(r"<table>.*?</table>|<pre>.*?</pre>", re.DOTALL)


class Passage(NamedTuple):
    """A heading, whose level is 1 or more, or all the prose between two."""

    level: int
    html: Markup
    text: str


def passages(markdown: str, image_address: Callable[[str], str]) -> Iterator[Passage]:
    tokens = _MARKDOWN.parse(markdown)
    for token in (child for each in tokens for child in each.children or ()):
        if token.type == "image":
            token.attrs["src"] = image_address(str(token.attrs["src"]))
        elif token.type == "text" and "$$" in token.content:
            raise GradkitError(
                f'The formula at "{token.content}" is not closed. If one of its lines starts with '
                "+, - or *, Markdown reads a list there, so move that sign to the line above."
            )
    start = 0
    for index, token in enumerate(tokens):
        if token.type == "heading_open" and token.level == 0:
            if index > start:
                yield _passage(0, tokens[start:index])
            yield _passage(int(token.tag[1]), [tokens[index + 1]])
            start = index + 3
    if tokens[start:]:
        yield _passage(0, tokens[start:])


def inline(markdown: str) -> Markup:
    return Markup(_MARKDOWN.renderInline(markdown))


def with_code(text: str) -> Markup:
    """Of text that is also shown in a terminal, where `*` and `$` mean nothing."""
    return Markup(_BACKTICKS.renderInline(text))


def highlighted(code: str) -> Markup:
    return Markup(highlight(code, _LEXER, _FORMATTER).rstrip("\n"))


def _passage(level: int, tokens: list[Token]) -> Passage:
    html = _MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {})
    html = _SCROLLING.sub(r'<div class="scrolls" tabindex="0">\g<0></div>', html)
    return Passage(level, Markup(html), " ".join(filter(None, map(_words, tokens))))


def _words(token: Token) -> str:
    if token.type == "math_inline":
        flat = Markup(_formula(token.content, {"display_mode": False})).striptags()
        return "…" if _STACKED.search(token.content) else flat
    if token.type in ("text", "code_inline"):
        return token.content
    return " " if token.type == "softbreak" else "".join(map(_words, token.children or ()))


def _formula(latex: str, options: dict[str, Any]) -> str:
    is_display = options["display_mode"]
    try:
        mathml = _FORMULAS.convert_with_local_state(latex, displaystyle=is_display)
    except LatexError as error:
        raise GradkitError(f"The formula ${latex}$ cannot be typeset: {error}") from None
    if not is_display and len(Markup(mathml).striptags()) <= _FITS_A_PHONE:
        return mathml
    return f'<span class="{"formula" if is_display else "long"}" tabindex="0">{mathml}</span>'


def _fenced(code: str, language: str, _attributes: str) -> str:
    """A plain string, since `Markup` would escape the tags that the renderer adds around it."""
    return str(highlighted(code)) if language == "python" else ""


_MARKDOWN = (
    MarkdownIt(
        "commonmark",
        {"html": False, "typographer": True, "highlight": _fenced},
    )
    .enable(["table", "smartquotes"])
    .use(dollarmath_plugin, allow_labels=False, double_inline=True, renderer=_formula)
)
