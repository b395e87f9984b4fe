"""Upkeep: harvesting captures, turning them into claims, and the cycle that runs it all."""
