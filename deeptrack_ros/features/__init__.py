"""Turning pixels into feature maps: backbones, their weights and runtimes, and cropping."""
