"""Run: a simulator takes a built network through cycles, phases, trials and epochs."""
