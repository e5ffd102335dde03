"""Attentionally Biased Learning (Williamson, 1999): a network, and a classifier built on it."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
