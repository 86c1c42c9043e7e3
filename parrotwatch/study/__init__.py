"""The parroting study, for either corpus: its samples, scores, thresholds and results."""
