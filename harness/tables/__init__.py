"""Tables, made from the result files alone."""
