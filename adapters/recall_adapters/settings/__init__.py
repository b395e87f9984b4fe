"""Reading and editing the agents' settings files."""
