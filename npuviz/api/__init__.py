"""What `import npuviz` offers: thin, documented objects."""
