"""Streaming Naive Bayes for Kafka, with its counts readable in Redis."""
