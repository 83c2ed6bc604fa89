"""ipywidgets and Bokeh, which paint what the views return."""
