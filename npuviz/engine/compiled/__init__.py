"""The scheduler's inner loop and the plainest moves of bytes, in compiled code."""
