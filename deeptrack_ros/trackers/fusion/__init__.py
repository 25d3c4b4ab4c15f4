"""The default tracker. docs/fusion.md explains its design, and tracker.py holds its loop."""
