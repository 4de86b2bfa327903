"""Public names are listed in a package's __init__.pyi, and load on first use."""

import gc
import sys
from collections.abc import Callable
from typing import Any

import lazy_loader


def public_names(package: str, file: str) -> tuple[Callable[[str], Any], Any, list[str]]:
    """The package's `__getattr__`, `__dir__` and `__all__`."""
    load, listing, names = lazy_loader.attach_stub(package, file)

    def load_once(name: str) -> Any:
        if name not in names:
            return load(name)  # It raises the usual error.
        # Imports make many objects that all stay, and looking for garbage among them would take
        # a third of the time. Freezing and unfreezing files them as old without a look.
        collecting = gc.isenabled()
        gc.disable()
        try:
            setattr(sys.modules[package], name, value := load(name))
        finally:
            gc.freeze()
            gc.unfreeze()
            if collecting:
                gc.enable()
        return value

    return load_once, listing, names
