"""Fuzzers for the parsers. `fuzz/harness.py` says how to run them."""
