"""Running an agent or a local model unattended."""
