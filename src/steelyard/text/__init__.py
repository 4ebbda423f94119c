"""Text analysis in Chinese and English: a function for each `steelyard text` command.

Each takes a text, a list of texts, or `file=` and maybe `column=`.
"""

import lazy_loader

# The names in __init__.pyi are imported on first use, so that `--help` is instant.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
