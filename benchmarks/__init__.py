"""Whole-process timings of every interface. Run them with `python -m benchmarks`."""
