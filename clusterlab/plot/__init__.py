"""Results drawn on Matplotlib axes, in one theme."""

from clusterlab.loading import public_names

__getattr__, __dir__, __all__ = public_names(__name__, __file__)
