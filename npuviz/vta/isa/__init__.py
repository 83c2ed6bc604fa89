"""The instructions of VTA: their fields, their bits, and what each does."""
