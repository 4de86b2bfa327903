"""A notebook's cells as HTML."""

import html
import re
from collections.abc import Iterator
from typing import Any

from nbconvert.filters import markdown2html_mistune, strip_ansi

_GIVES_ANSWERS = re.compile(r"^[^#\n]*\bcl\.(hint|solution)\(", re.MULTILINE)
_CHECKS = re.compile(r"^cl\.check\(", re.MULTILINE)


def notebook_html(notebook: Any, for_slides: bool) -> str:
    """Slides leave out the code of pictures, of set-up, and of the exercises' blanks."""
    return "\n".join(part for cell in notebook.cells for part in _cell(cell, for_slides))


def _cell(cell: Any, for_slides: bool) -> Iterator[str]:
    if cell.cell_type == "markdown":
        yield _markdown(cell.source)
    elif cell.cell_type == "code" and not _GIVES_ANSWERS.search(cell.source):
        # The feedback of a check can name the answer.
        outputs = [] if _CHECKS.search(cell.source) else list(map(_output, cell.outputs))
        is_picture = any(output.startswith("<figure") for output in outputs)
        if not for_slides or (outputs and not is_picture and "show_source" not in cell.source):
            yield _markdown(f"````python\n{cell.source}\n````")
        # A caption stays with its picture, so that no slide ends between them.
        yield re.sub(
            r'</figure><div class="output">(<p .*?</p>)</div>',
            r"<figcaption>\1</figcaption></figure>",
            "".join(outputs),
        )


def _output(output: Any) -> str:
    data = output.get("data", {})
    if "image/png" in data:
        about = output.metadata.get("image/png", {})
        alt = html.escape(about.get("alt", data.get("text/plain", "")))
        width = f' style="--width:{int(about["width"])}px"' if "width" in about else ""
        source = html.escape(data["image/png"].strip())
        note = ""
        if alt.startswith("Explorer."):
            note = "<figcaption>A still of an explorer. Run the notebook to move it.</figcaption>"
        return (
            f'<figure><img alt="{alt}"{width} src="data:image/png;base64,{source}">{note}</figure>'
        )
    if "text/html" in data:
        return f'<div class="output">{data["text/html"]}</div>'
    if "text/markdown" in data:
        return _markdown(data["text/markdown"])
    text = output.get("text") or data.get("text/plain", "")
    return f'<pre class="output">{html.escape(strip_ansi(text))}</pre>' if text else ""


def _markdown(text: str) -> str:
    page = markdown2html_mistune(text)
    page = re.sub(r'<a class="anchor-link".*?</a>', "", page)
    return re.sub(r'href="([\w.-]+)\.ipynb', r'href="\1.html', page)
