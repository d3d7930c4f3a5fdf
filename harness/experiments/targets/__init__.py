"""Our method against its performance targets."""
