"""Code from descriptions: a command line from an HTTP API, components from DESIGN.md."""
