"""The second paper's tracker: an appearance stream and a motion stream."""
