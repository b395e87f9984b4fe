"""`import`: making claims of the rules that people have already written."""
