"""The vendor profiler's files: reading them into labelled data, and writing runs in their formats."""
