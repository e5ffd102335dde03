"""Deep Leabra on the Reber grammar. Its mechanisms are in `neurosim.leabra`."""
