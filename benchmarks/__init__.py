"""Benchmarks against peers, and the accuracy and scale runs."""
