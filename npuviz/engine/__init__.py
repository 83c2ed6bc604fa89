"""Memories, pipe queues, flags, the scheduler, the record and seeking. Names no instruction and no chip."""
