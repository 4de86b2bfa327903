"""Explorers: a picture, a caption and the controls that change them."""

from clusterlab.loading import public_names

__getattr__, __dir__, __all__ = public_names(__name__, __file__)
