"""Terminal text, HTML and generated files."""
