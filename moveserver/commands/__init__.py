"""The built-in subcommands, one per module. Each only parses options and prints results."""
