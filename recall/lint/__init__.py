"""Findings on claims, and on rules that name something the repo no longer has."""
