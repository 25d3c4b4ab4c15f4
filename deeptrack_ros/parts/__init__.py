"""The pieces that trackers are made of. Each exists once, and every tracker shares it."""
