"""Answering an agent's events with context, or with a refusal."""
