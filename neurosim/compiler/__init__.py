"""The compiler: from a kernel in Python to machine code. It knows nothing of networks."""
