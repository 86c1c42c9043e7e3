"""The sections of params.yaml. Only `params` imports anything outside the standard library."""
