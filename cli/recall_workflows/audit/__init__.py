"""`recall audit`: which rules are served, which block, and which are broken all the same."""
