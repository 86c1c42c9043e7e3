"""Whose name was in the prompt: the attribution paper's networks, and the metric that `attribute` uses."""
