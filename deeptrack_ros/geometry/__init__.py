"""From pixels to rays, ranges and poses. Shared by the node and by whatever reads a bag."""
