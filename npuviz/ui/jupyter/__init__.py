"""The debugger in a notebook, as ipywidgets."""
