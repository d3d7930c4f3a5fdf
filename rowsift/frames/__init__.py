"""DataFrame and SQL jobs. They need no capture: their plan can be rewritten and run again."""
