"""The debugging methods with each of their optimisations turned off."""
