"""Results drawn on Matplotlib axes, in one theme."""

import lazy_loader

# The public names are listed in __init__.pyi. Each module loads on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
