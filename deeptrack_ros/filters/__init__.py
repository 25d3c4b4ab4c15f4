"""What trackers share: the particle filter, correlation filters and response maps."""
