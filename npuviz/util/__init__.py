"""Errors, files, text and checks of numbers. Nothing here knows of NPUs."""
