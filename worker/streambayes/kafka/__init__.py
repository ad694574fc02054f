"""Kafka, behind protocols that both client libraries meet."""
