"""One module per subcommand, with its `SUMMARY`, `configure(parser)` and `run(options)`."""
