"""Performance metrics, as in yardstick."""
