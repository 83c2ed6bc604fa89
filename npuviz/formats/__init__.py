"""Files to and from a record: our own saved runs, and the vendor profiler's."""
