"""All that knows git. `run` is the only caller of the program."""
