"""Python tools for the Crosstile simulator."""

from importlib import import_module

TYPE_CHECKING = False  # importing `typing` would double the time that importing this takes
if TYPE_CHECKING:
    from crosstile.aihwkit_config import from_aihwkit as from_aihwkit
    from crosstile.api import Result as Result
    from crosstile.api import read_results as read_results
    from crosstile.api import simulate as simulate
    from crosstile.api import sweep as sweep
    from crosstile.errors import InputError as InputError
    from crosstile.errors import SimulationError as SimulationError
    from crosstile.tokens import detokenize as detokenize
    from crosstile.tokens import tokenize as tokenize
    from crosstile.torch_export import from_torch as from_torch
    from crosstile.torch_summary import summary as summary
    from crosstile.torch_weights import load_weights as load_weights

_HOMES = {
    "InputError": "errors",
    "Result": "api",
    "SimulationError": "errors",
    "detokenize": "tokens",
    "from_aihwkit": "aihwkit_config",
    "from_torch": "torch_export",
    "load_weights": "torch_weights",
    "read_results": "api",
    "simulate": "api",
    "summary": "torch_summary",
    "sweep": "api",
    "tokenize": "tokens",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'crosstile' has no attribute {name!r}")
    return getattr(import_module(f"crosstile.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
