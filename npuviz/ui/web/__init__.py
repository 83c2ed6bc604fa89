"""The debugger as a web page of its own: recorded into one file, or served from this machine."""
