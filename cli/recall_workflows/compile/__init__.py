"""Compiling rules into the project's and the user's instruction files."""
