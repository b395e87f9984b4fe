"""Sharing the personal vault between machines through a file sync."""
