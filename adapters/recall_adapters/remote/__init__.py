"""The user's other machines, reached over ssh."""
