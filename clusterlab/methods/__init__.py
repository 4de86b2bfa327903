"""The algorithms, one idea a file. Nothing here draws."""
