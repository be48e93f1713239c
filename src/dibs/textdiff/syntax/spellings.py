"""One spelling for each literal and comment that can be written in several ways with the same meaning.

Each function takes a node's text. It keeps every line on its line, and leaves every ``HOLE`` in place.
"""

import re
import textwrap

HOLE = "\1"  # stands for code inside a string
WRAP = "\2"  # a line break that means nothing
_PYTHON_QUOTE = "\3"  # an ordinary string loses its quotes, so its text must not look like a raw one's


def verbatim(text: str) -> str:
    return text


def comment(text: str) -> str:
    """The line end shows where the comment stops and code starts again."""
    return "".join(" ".join(line.split()) + "\n" for line in text.rstrip().split("\n"))


def hash_comment(text: str) -> str:
    return comment(re.sub(r"^#(?!!)", "# ", text))


def go_comment(text: str) -> str:
    """Only a directive, such as ``//go:embed``, depends on having no space after the slashes."""
    return comment(re.sub(r"^//(?!\w+:\w|export |extern |line )", "// ", text))


def either_quote(text: str) -> str:
    """For languages in which both kinds of quote allow the same escapes."""
    return f'"{_with_quotes_unescaped(text[1:-1])}"'


def either_quote_if_plain(text: str) -> str:
    """For languages in which the two kinds of quote differ in what they escape or expand."""
    return f'"{text[1:-1]}"' if re.fullmatch(r"""'(?:[^\\'"#]|#(?![{$@]))*'""", text) else text


def quoted_name(text: str) -> str:
    """For places where a name needs no quotes."""
    return text[1:-1] if re.fullmatch(r"[A-Za-z_$][\w$-]*", text[1:-1]) else either_quote(text)


def python_string(text: str) -> str:
    """Without its quotes, so that two strings side by side read as the one that they make."""
    prefix, body = _prefix_and_body(text)
    if "f" in prefix:
        body = body.replace("{{", "{").replace("}}", "}")
    if "r" not in prefix:
        body = _with_quotes_unescaped(body)
    kind = "".join(sorted(set(prefix) - set("fu")))
    return f"{kind}{_PYTHON_QUOTE}{body}{_PYTHON_QUOTE}" if kind else body


def docstring(text: str) -> str:
    """Python's tools drop a docstring's margin and the spaces round its text."""
    first, *rest = (line.rstrip() for line in python_string(text).split("\n"))
    return "\n".join([first.lstrip(), textwrap.dedent("\n".join(rest))]).rstrip()


def yaml_block(text: str) -> str:
    """Its margin is no part of the value, unless the header gives the margin's width."""
    header, *rest = text.split("\n")
    if re.match(r"[|>][+-]?\d", header):
        return text
    margin = min((len(line) - len(line.lstrip(" ")) for line in rest if line.strip()), default=0)
    return "\n".join([header, *(line[margin:] for line in rest)])


def yaml_scalar(text: str) -> str:
    return _unwrapped(either_quote_if_plain(text)) if not re.search(r"\n\s*\n|\\\n", text) else text


def jsx_text(text: str) -> str:
    """Space with a line break in it is dropped at either end, and is one space between words."""
    ends = r"\A[ \t]*\n[ \t\n]*|(?<![ \t])[ \t]*\n[ \t\n]*\Z"
    return _unwrapped(re.sub(ends, lambda found: WRAP * found[0].count("\n"), text))


def number(text: str) -> str:
    """Without capitals, a plus in the exponent, or zeros that add nothing. A float keeps its point."""
    text = text.lower()
    if text.startswith("0x"):
        return text
    text = re.sub(r"(\.\d*?)0+(?![\d_])", r"\1", text.replace("e+", "e"))
    return re.sub(r"^([+-]?)\.", r"\g<1>0.", text)


def number_of_one_type(text: str) -> str:
    """For languages in which ``1.0`` is ``1``."""
    return re.sub(r"\.(?!\d)", "", number(text))


def _prefix_and_body(text: str) -> tuple[str, str]:
    quoted = text.lstrip("bfrtuBFRTU")
    width = 3 if quoted[:3] in ('"""', "'''") else 1
    return text[: -len(quoted)].lower(), quoted[width:-width]


def _with_quotes_unescaped(body: str) -> str:
    return re.sub(r"""\\(["'])|\\.""", lambda escape: escape[1] or escape[0], body)


def _unwrapped(text: str) -> str:
    return re.sub(r"(?<![ \t])[ \t]*\n[ \t\n]*", lambda found: " " + WRAP * found[0].count("\n"), text)
