"""A course on clustering, and the small library behind it: `import clusterlab as cl`."""

from clusterlab.loading import public_names

__getattr__, __dir__, __all__ = public_names(__name__, __file__)
