"""The `rowsift` command."""
