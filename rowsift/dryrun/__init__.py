"""Run users' code so that it changes nothing."""
