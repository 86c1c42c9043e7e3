"""The HTML report and the evidence pictures."""
