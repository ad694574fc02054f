"""The model in Redis."""
