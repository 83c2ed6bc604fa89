"""The subcommands of `npuviz`. Each module has an `add_parser`, which sets a `run` that gives the exit status."""
