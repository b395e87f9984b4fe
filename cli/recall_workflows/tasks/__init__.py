"""Adding, running and exchanging deferred tasks."""
