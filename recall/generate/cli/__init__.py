"""A standalone click program from an OpenAPI file or a command list."""
