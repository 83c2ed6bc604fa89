"""The debugger with no UI: commands in, frames of plain data out."""
