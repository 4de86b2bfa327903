"""The folder that `clusterlab export` writes: an index, pages, and slides."""

import html
from pathlib import Path

import nbformat
from pygments.formatters import HtmlFormatter

from clusterlab.errors import InputError
from clusterlab.export.cells import notebook_html

HERE = Path(__file__).parent
CDN = "https://cdn.jsdelivr.net/npm"
VERSIONS = {"mathjax": "3.2.2", "reveal.js": "5.1.0"}
MATHJAX, REVEAL, REVEAL_STYLE = ASSETS = (
    "mathjax/es5/tex-svg.js",
    "reveal.js/dist/reveal.js",
    "reveal.js/dist/reveal.css",
)
SIGNATURE = '<meta name="generator" content="clusterlab export">'
_MATHS = (
    r'MathJax = {tex: {inlineMath: [["$", "$"], ["\\(", "\\)"]]}, options: {enableMenu: false}};'
)


def write_site(notebooks: Path, folder: Path, offline: Path | None = None) -> int:
    """Write every lecture; give their number. No page that someone else wrote is replaced."""
    lectures = {path.stem: _read(path) for path in sorted(notebooks.glob("[0-9]*.ipynb"))}
    if not lectures:
        raise InputError(f"{notebooks} has no numbered notebooks, such as 00_start_here.ipynb.")
    titles = {name: _title(notebook) or name for name, notebook in lectures.items()}
    copies = _offline_copies(offline) if offline else {}
    local = bool(offline)

    rows = (
        f'<tr><td><a href="{name}.html">{title}</a><td><a href="slides/{name}.html">slides</a>'
        for name, title in ((html.escape(name), title) for name, title in titles.items())
    )
    index = (
        f"<main><h1>clusterlab: a course on clustering</h1><table>{''.join(rows)}</table></main>"
    )
    pages = {"index.html": _document("clusterlab", index)}
    for name, notebook in lectures.items():
        menu = f'<a href="index.html">All lectures</a> · <a href="slides/{html.escape(name)}.html">'
        body = f"<main><nav>{menu}Slides</a></nav>{notebook_html(notebook, False)}</main>"
        pages[f"{name}.html"] = _document(titles[name], body, _tags([MATHJAX], local, ""))
        body = (
            '<div class="reveal"><div class="slides"></div></div>'
            f'<div id="unplaced">{notebook_html(notebook, True)}</div>'
            f"<script>{(HERE / 'slides.js').read_text(encoding='utf-8')}</script>"
        )
        pages[f"slides/{name}.html"] = _document(titles[name], body, _tags(ASSETS, local, "../"))

    for name in pages:
        if (folder / name).exists() and SIGNATURE.encode() not in (folder / name).read_bytes():
            raise InputError(f"{folder / name} is not from an export. Choose another folder.")
    for name, content in ({name: page.encode() for name, page in pages.items()} | copies).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return len(lectures)


def _read(path: Path) -> nbformat.NotebookNode:
    try:
        return nbformat.read(path, as_version=4)
    except ValueError as error:
        raise InputError(
            f"{path} is not a readable notebook. Save it again, or move it."
        ) from error


def _title(notebook: nbformat.NotebookNode) -> str:
    lines = (line for cell in notebook.cells[:1] for line in cell.source.splitlines())
    return html.escape(next((line[2:] for line in lines if line.startswith("# ")), ""))


def _offline_copies(node_modules: Path) -> dict[str, bytes]:
    if missing := [asset for asset in ASSETS if not (node_modules / asset).is_file()]:
        packages = " ".join(f"{name}@{version}" for name, version in VERSIONS.items())
        raise InputError(f"{node_modules} lacks {missing[0]}. Run: npm install {packages}")
    licences = [f"{name}/LICENSE" for name in VERSIONS]
    return {f"assets/{name}": (node_modules / name).read_bytes() for name in [*ASSETS, *licences]}


def _tags(assets: list[str] | tuple[str, ...], local: bool, root: str) -> str:
    tags = [f"<script>{_MATHS}</script>"]
    for asset in assets:
        package, file = asset.split("/", 1)
        url = f"{root}assets/{asset}" if local else f"{CDN}/{package}@{VERSIONS[package]}/{file}"
        is_style = asset.endswith(".css")
        tags += [
            f'<link rel="stylesheet" href="{url}">'
            if is_style
            else f'<script src="{url}"></script>'
        ]
    return "".join(tags)


def _document(title: str, body: str, head: str = "") -> str:
    style = HtmlFormatter().get_style_defs(".highlight") + (HERE / "style.css").read_text("utf-8")
    return (
        f'<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">{SIGNATURE}'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{title}</title>{head}<style>{style}</style></head><body>{body}</body></html>"
    )
