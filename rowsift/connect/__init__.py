"""The backend for Spark Connect. It sees only the plans that the client sends."""
