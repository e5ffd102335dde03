"""The `neurosim` command."""

from neurosim.cli.app import main

__all__ = ["main"]
