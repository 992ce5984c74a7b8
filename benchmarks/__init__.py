"""Speed and memory, through the command line and the Python API: `python -m benchmarks`."""
