"""A second opinion for coding agents. The command line is the interface; only `__all__` is public Python."""

__version__ = "1.0.0"

__all__ = ["__version__"]
