"""Measures trackers on annotated footage."""
