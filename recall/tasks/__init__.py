"""Deferred work: what a task is, what it may do, and the queue that holds it."""
