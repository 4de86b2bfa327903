"""The input check, bundled data sets and simulators."""
