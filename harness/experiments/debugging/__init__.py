"""The headline experiment: each debugging method on each subject."""
