"""What R has and Polars lacks. Ported scripts import these, so a name or a parameter here cannot change."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
