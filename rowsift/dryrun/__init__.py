"""Run users' code so that it changes nothing: docs/dry-run.md says what that means for a job."""
