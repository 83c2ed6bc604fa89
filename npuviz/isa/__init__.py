"""Tiles, layouts and dtypes, and each instruction declared once: pipe, limits, bytes touched and NumPy meaning."""
