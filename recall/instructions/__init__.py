"""Instruction files: which a repo has, what they hold, and what an agent loads."""
