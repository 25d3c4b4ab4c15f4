"""The `deeptrack` command, with one file for each of its subcommands."""
