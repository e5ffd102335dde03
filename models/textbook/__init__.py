"""The simulations of Computational Cognitive Neuroscience, one to a file."""
