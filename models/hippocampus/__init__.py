"""The hippocampus on the AB-AC task. Its mechanisms are in `neurosim.leabra`."""
