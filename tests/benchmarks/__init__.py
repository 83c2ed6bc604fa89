"""`make bench`. These are measurements to be read, not tests: see docs/performance.md."""
