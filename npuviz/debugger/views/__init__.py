"""Pure functions from a focus to plain data, which need no browser to test."""
