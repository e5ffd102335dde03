"""Build: turns a description into arrays, and its kernels into a table of compiled steps."""
