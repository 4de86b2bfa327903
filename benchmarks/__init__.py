"""clusterlab beside its peers: `python -m benchmarks`."""
