"""The standard library's CSV parser, without its limit on the length of a cell."""

from importlib.util import find_spec, module_from_spec
from typing import Any


def _private_csv() -> Any:
    """Return a second instance of the standard library's CSV parser, which takes long cells.

    The limit on a cell belongs to the module's instance, so raising this one's leaves the limit
    of `csv` as it is for the rest of the process.
    """
    spec = find_spec("_csv")
    assert spec is not None
    assert spec.loader is not None
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(2**31 - 1)  # the most that Windows allows
    return module


csv = _private_csv()
