"""Keeps the translations of the README and the course in step with the English. CONTRIBUTING.md says how to use it."""
