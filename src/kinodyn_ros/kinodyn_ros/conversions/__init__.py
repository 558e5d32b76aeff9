"""Between messages and the library's types. Nothing here needs a running node."""
