"""Setting recall up on a machine, examining that set-up, and taking it out."""
