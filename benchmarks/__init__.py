"""Benchmarks. Run each from the top folder, as in `python -m benchmarks.accuracy DATA`."""
