"""Whole-process timings of every interface. Run them with `benchmarks/run`."""
