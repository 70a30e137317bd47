"""Benchmarks. Each module is a goal of mk/bench.mk."""
