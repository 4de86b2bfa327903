"""Show the library's real source in a notebook."""

import inspect
import textwrap
from typing import Any


def source_of(function: Any) -> str:
    return textwrap.dedent(inspect.getsource(inspect.unwrap(function))).rstrip()


def show_source(*functions: Any) -> None:
    """Display the code of functions or classes, with syntax colours."""
    from IPython.display import display

    code = "\n\n\n".join(map(source_of, functions))
    display({"text/plain": code, "text/markdown": f"```python\n{code}\n```"}, raw=True)
