"""Bootstrap intervals for metrics."""
