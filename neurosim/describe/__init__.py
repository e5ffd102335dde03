"""Describe: a plain, checked description of a network, with no running state."""
