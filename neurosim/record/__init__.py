"""Record: samples of variables and signals, in memory or on disk, as xarray data."""
