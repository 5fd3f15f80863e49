"""Runs the suites of `./dev test`, several at a time, and counts their results."""
