"""Cures for the misuse of Ascend C's queues."""
