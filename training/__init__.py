"""Trains and fits the networks and the confidence model of `fusion`. Not installed."""
