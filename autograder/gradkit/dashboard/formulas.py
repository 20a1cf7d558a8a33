"""A written answer with its LaTeX set as MathML. All else in it stays as it was typed."""

import re
from itertools import accumulate
from typing import Any
from xml.etree import ElementTree

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup
from math_core import LatexError, LatexToMathML
from mdit_py_plugins.dollarmath import dollarmath_plugin

# The converter recurses in native code, where too deep a formula would end the whole server.
LONGEST_FORMULA = 1000
DEEPEST_BRACES = 20
# A formula may set styles, ids and links, which are not its author's to set on our page.
_DROPPED = ("style", "class", "id", "href")
_CONVERTER = LatexToMathML(max_expansions=0)  # macros would get round the limits
_FENCES = MarkdownIt("zero").enable("fence")


def with_formulas(text: str) -> Markup:
    """Fenced code and output keep their columns."""
    lines, shown, done = re.split(r"\r\n?|\n", text), [], 0
    for block in _FENCES.parse(text) if "```" in text else ():
        if block.type == "fence" and block.map and block.markup[0] == "`":
            start, end = block.map
            shown.append(_paragraphs("\n".join(lines[done:start])))
            shown.append(Markup("<pre>{}</pre>").format(_fenced_text(block)))
            done = end
    return Markup().join([*shown, _paragraphs("\n".join(lines[done:]))])


def _fenced_text(block: Token) -> str:
    """Whatever follows the opening fence is kept, unless it only names the language."""
    opening = "" if block.info.strip() in ("", "python") else f"{block.info}\n"
    return opening + block.content.strip("\n")


def _paragraphs(text: str) -> Markup:
    """One at a time, so that a stray dollar sign spoils no other."""
    paragraphs = filter(None, re.split(r"\n\s*\n", text.strip("\n")))
    return Markup("".join(f"<div>{_MARKDOWN.renderInline(each)}</div>" for each in paragraphs))


def _formula(latex: str, options: dict[str, Any]) -> str:
    """One that is too large, or that cannot be read, is shown as code."""
    is_display = options["display_mode"]
    depth = max(accumulate((each == "{") - (each == "}") for each in latex), default=0)
    if len(latex) <= LONGEST_FORMULA and depth <= DEEPEST_BRACES:
        try:
            return _tidied(_CONVERTER.convert_with_local_state(latex, displaystyle=is_display))
        except (LatexError, ElementTree.ParseError):
            pass
    return Markup("<code>{0}{1}{0}</code>").format("$$" if is_display else "$", latex)


def _tidied(mathml: str) -> str:
    root = ElementTree.fromstring(mathml)
    for element in root.iter():
        style = element.get("style", "")
        element.attrib = {name: value for name, value in element.items() if name not in _DROPPED}
        for side in ("left", "right"):
            if f"text-align: {side}" in style:
                element.set("class", f"to-{side}")
    return ElementTree.tostring(root, encoding="unicode", short_empty_elements=False)


# No emphasis or links: a marker must see `a*b*c` as it is.
_MARKDOWN = (
    MarkdownIt("zero")
    .enable("backticks")
    .use(dollarmath_plugin, allow_digits=False, double_inline=True, renderer=_formula)
)
