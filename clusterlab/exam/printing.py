"""A paper and its key as self-contained HTML pages."""

import html

from clusterlab.exam.bank import SKILLS
from clusterlab.exam.markup import paragraphs, show, table
from clusterlab.exam.questions import Question

_STYLE = """
@page { margin: 16mm 18mm; @bottom-center { content: counter(page) " / " counter(pages);
  font: 9pt sans-serif } }
body { font: 10.5pt/1.4 system-ui, sans-serif; color: black; max-width: 47em; margin: 0 auto }
h1 { font-size: 1.5em; margin: .6em 0 .3em; overflow-wrap: anywhere }
h2 { font-size: 1.05em; margin: 0; break-after: avoid }
h2 small { font-weight: normal }
section { break-inside: avoid; padding: 1em 0 .3em }
table { break-inside: avoid }
.blank { display: inline-block; width: 13em; border-bottom: 1px solid; margin: 1.4em 2em 0 .4em }
.answer { text-align: right; margin: 0 }
.answer .blank { width: 9em; margin: .8em 0 0 .4em }
"""
_BLANK = '<span class="blank"></span>'


def paper_html(questions: list[Question], title: str, version: int) -> str:
    """Names neither the kinds nor the seeds, from which the answers could be made again."""
    head = paragraphs(
        f"Name {_BLANK} Student number {_BLANK}",
        f"There are {len(questions)} questions, and each is worth one mark. Where there are "
        "options, exactly one is right. In listings, ← stores a value, and counting starts at 1.",
    )
    parts = (
        f'<section><h2>Question {number}</h2>{one.prompt}<p class="answer">Answer {_BLANK}</p>'
        "</section>"
        for number, one in enumerate(questions, 1)
    )
    return _page(f"{title}, version {version}", head + "".join(parts))


def key_html(questions: list[Question], title: str, version: int, seed: int) -> str:
    rows = (
        [number, one.key, _accepted(one), SKILLS[one.skill], one.lecture]
        for number, one in enumerate(questions, 1)
    )
    head = paragraphs(
        f"For markers only. The same command with --seed {seed} writes this paper again.",
        table(["Question", "Answer", "Accept", "Skill", "Lecture"], rows),
    )
    parts = (
        f"<section><h2>Question {number} <small>({one.kind}, rng={one.seed})</small></h2>"
        f"{one.solution}</section>"
        for number, one in enumerate(questions, 1)
    )
    return _page(f"Key: {title}, version {version}", head + "".join(parts))


def _accepted(question: Question) -> str:
    if question.options:
        return ""
    return "exactly" if question.answer.is_integer() else f"± {show(question.tolerance)}"


def _page(title: str, body: str) -> str:
    title = html.escape(title)
    return (
        f'<!doctype html>\n<html lang="en"><head><meta charset="utf-8"><title>{title}</title>'
        f"<style>{_STYLE}</style></head>\n<body><h1>{title}</h1>{body}</body></html>\n"
    )
