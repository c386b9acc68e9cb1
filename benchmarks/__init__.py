"""Speed and memory beside peers, in one run. Each module runs as `python -m benchmarks.NAME`."""
