"""A course on clustering, and the small library behind it: `import clusterlab as cl`."""

import lazy_loader

# The public names are listed in __init__.pyi. Each module loads on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
