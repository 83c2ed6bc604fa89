"""What happened in a launch, as data."""
