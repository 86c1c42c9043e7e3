"""The `match` detector: retrieve shapes by descriptor, verify them curve by curve, weigh the evidence."""
