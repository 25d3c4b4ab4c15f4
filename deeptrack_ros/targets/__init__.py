"""A target's life across a stream of frames and commands. Shared by the node and the CLI."""
