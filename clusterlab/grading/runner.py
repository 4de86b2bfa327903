"""The program in the sandbox: it reads a cell on each line of input, and answers with a line."""

import ast
import base64
import builtins
import contextlib
import copy
import io
import json
import numbers
import os
import shutil
import signal
import sys
import threading
from pathlib import Path
from typing import Any

from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from clusterlab.grading.cells import defined_names
from clusterlab.grading.marks import Marks
from clusterlab.grading.student import READY

MOST_CHARACTERS = 10_000
MOST_PICTURES = 4
MOST_PICTURE_CHARACTERS = 500_000


class Output(io.TextIOBase):
    """What one cell shows, as plain text and PNG pictures, up to a limit."""

    encoding = "utf-8"

    def __init__(self) -> None:
        self.text, self.pictures = "", list[str]()

    def write(self, text: str) -> int:
        self.text += text[: MOST_CHARACTERS + 1 - len(self.text)]
        return len(text)

    def show(self, data: dict[str, Any]) -> None:
        png = data.get("image/png")
        png = base64.b64encode(png).decode() if isinstance(png, bytes) else png
        if not png:
            self.write(f"{data.get('text/plain', '')}\n")
        elif len(self.pictures) < MOST_PICTURES and len(png) < MOST_PICTURE_CHARACTERS:
            self.pictures.append(png)


output = Output()


class Publisher(DisplayPublisher):
    def publish(self, data: Any, *_: Any, **__: Any) -> None:
        output.show(data)


class Hook(DisplayHook):
    def write_output_prompt(self) -> None:
        pass

    def write_format_data(self, format_dict: Any, md_dict: Any = None) -> None:
        output.show(format_dict)


class Shell(InteractiveShell):
    def enable_gui(self, gui: Any = None) -> None:
        """`%matplotlib inline` calls this."""

    def showtraceback(self, *_: Any, **__: Any) -> None:
        """The error goes into the reply instead."""


class Notebook:
    def __init__(self, student_id: str) -> None:
        config = Config(HistoryManager={"enabled": False})
        self.shell = Shell.instance(
            config=config, display_pub_class=Publisher, displayhook_class=Hook, colors="nocolor"
        )
        self.given: dict[str, Any] = {"STUDENT_ID": student_id}

    def run_own(self, source: str) -> None:
        self.shell.run_cell(source).raise_error()

    def run_locked(self, source: str, is_test: bool) -> Any:
        """Run a cell of ours, which the student's `sum = 3` or `del data["x"]` must not break."""
        own = self.shell.user_ns
        scope = {name: value for name, value in own.items() if name not in vars(builtins)}
        scope |= {"__name__": "__main__"} | (_copies(self.given) if is_test else self.given)
        tree = ast.parse(source := self.shell.transform_cell(source))
        last = tree.body[-1] if tree.body else None
        value = last.value if isinstance(last, ast.Expr) else ast.parse("None", mode="eval").body
        tree.body = tree.body[:-1] if isinstance(last, ast.Expr) else tree.body
        exec(compile(tree, "<locked cell>", "exec"), scope)
        result = eval(compile(ast.Expression(value), "<locked cell>", "eval"), scope)
        if not is_test:
            new = {name: scope[name] for name in defined_names(source) & scope.keys()}
            self.given |= new
            own |= _copies(new)
        return result

    def run(self, role: str, source: str, seconds: float) -> dict[str, Any]:
        output.text, output.pictures = "", []
        reply: dict[str, Any] = {"error": "", "message": "", "score": None, "notes": []}
        # An interrupt keeps the variables. If it does not help, the grader ends this process.
        alarm = threading.Timer(seconds, os.kill, [os.getpid(), signal.SIGINT])
        sys.stdout = sys.stderr = output
        signal.signal(signal.SIGINT, signal.default_int_handler)
        alarm.start()
        try:
            if role not in ("given", "test"):
                self.run_own(source)
            elif isinstance(result := self.run_locked(source, role == "test"), Marks):
                reply |= {"score": float(result), "notes": result.notes}
            elif isinstance(result, numbers.Real):
                reply["score"] = float(result)
        except BaseException as error:
            reply |= {"error": type(error).__name__, "message": str(error)[:500]}
        finally:
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            reply["too_slow"] = alarm.finished.is_set()
            alarm.cancel()
        _close_figures(show=role not in ("given", "test"))
        if role == "test":  # What a test prints may give its inputs away.
            return reply | {
                "ready": READY in output.text,
                "message": "",
                "text": "",
                "pictures": [],
            }
        cut = "\n[The rest was cut off.]" * (len(output.text) > MOST_CHARACTERS)
        return reply | {"ready": False, "text": output.text + cut, "pictures": output.pictures}


def _copies(variables: dict[str, Any]) -> dict[str, Any]:
    """Data are copied. Modules, functions and figures are shared."""
    data = ("numpy", "pandas", "scipy")
    return {
        name: copy.deepcopy(value)
        if isinstance(value, list | dict | set) or type(value).__module__.startswith(data)
        else value
        for name, value in variables.items()
    }


def _close_figures(show: bool) -> None:
    if plt := sys.modules.get("matplotlib.pyplot"):
        for number in plt.get_fignums()[: MOST_PICTURES * show]:
            with contextlib.suppress(Exception):  # A figure that cannot be drawn costs no points.
                plt.figure(number).savefig(png := io.BytesIO(), format="png", dpi=72)
                output.show({"image/png": png.getvalue()})
        plt.close("all")


def main(student_id: str, files: str, cache: str) -> None:
    requests, replies = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w", buffering=1)
    for stream in (0, 1, 2):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    work = Path.home() / "work"
    shutil.copytree(files, work, copy_function=shutil.copyfile)
    os.chdir(work)
    sys.path.append(str(work))
    if not os.access(cache, os.W_OK):  # Numba and Matplotlib use only a cache that they can write.
        cache = str(shutil.copytree(cache, Path.home() / "cache"))
    os.environ.update(NUMBA_CACHE_DIR=cache, MPLCONFIGDIR=cache)
    notebook = Notebook(student_id)
    for line in requests:
        number, *request = json.loads(line)
        print(json.dumps(notebook.run(*request) | {"number": number}), file=replies)


if __name__ == "__main__":
    main(*sys.argv[1:])
