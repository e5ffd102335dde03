"""Assemble: turns a description into arrays, and binds each kernel to those that it names."""
