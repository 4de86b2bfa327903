"""A question bank in Moodle's XML format, with a category for each kind of question."""

import base64
import html
import re
from collections.abc import Iterable
from itertools import groupby
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from clusterlab.exam.bank import SKILLS
from clusterlab.exam.questions import LETTERS, Question

_PICTURE = "figure.png"
_DECIMALS_ONLY = "<p><i>Type a decimal number, not a fraction or a percentage.</i></p>"


def moodle_xml(questions: Iterable[Question], title: str) -> bytes:
    quiz = Element("quiz")
    # In a path of categories, Moodle reads two slashes as one that belongs to a name.
    top = " ".join(title.split()).strip("/ ").replace("/", "//")
    for (skill, kind), group in groupby(questions, lambda one: (one.skill, one.kind)):
        category = SubElement(quiz, "question", type="category")
        _text(category, "category", f"$course$/top/{top}/{SKILLS[skill]}/{kind}")
        for number, question in enumerate(group, 1):
            _add(quiz, question, f"{kind} {number}")
    indent(quiz)
    return tostring(quiz, encoding="UTF-8", xml_declaration=True)


def _add(quiz: Element, question: Question, name: str) -> None:
    node = SubElement(quiz, "question", type="multichoice" if question.options else "numerical")
    _text(node, "name", name)
    body = question.body(f"@@PLUGINFILE@@/{_PICTURE}") + _DECIMALS_ONLY * (not question.options)
    text = _text(node, "questiontext", body, format="html")
    if question.picture:
        file = SubElement(text, "file", name=_PICTURE, path="/", encoding="base64")
        file.text = base64.b64encode(question.png).decode()
    _text(node, "generalfeedback", question.solution, format="html")
    SubElement(node, "defaultgrade").text = "1"
    _text(node, "hint", question.hint, format="html")

    feedback = {question.answer: "Correct.", **dict(question.mistakes)}
    if question.options:
        # The options are shuffled already, and the solution names the right one by its letter.
        for tag, value in {
            "single": "true",
            "shuffleanswers": "0",
            "answernumbering": "abc",
        }.items():
            SubElement(node, tag).text = value
        shown = dict(zip(LETTERS, question.options, strict=False))
    else:
        shown = {value: f"{value:.12g}" for value in feedback}
    for value, words in shown.items():
        fraction = "100" if value == question.answer else "0"
        form = "html" if question.options else "moodle_auto_format"
        answer = _text(node, "answer", words, fraction=fraction, format=form)
        _text(answer, "feedback", html.escape(feedback[value]), format="html")
        if not question.options:
            SubElement(answer, "tolerance").text = str(question.tolerance)


def _text(parent: Element, tag: str, text: str, **attributes: str) -> Element:
    node = SubElement(parent, tag, attributes)
    # Moodle turns the (n) of ln(n) and the (y) of f(y) into emoticons. A word joiner stops it.
    SubElement(node, "text").text = re.sub(r"\(([hny])\)", "(\\1\u2060)", text)
    return node
