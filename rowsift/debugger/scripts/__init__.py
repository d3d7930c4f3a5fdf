"""Debug a program that was not written for rowsift: docs/running-scripts.md says how."""
