"""R's own models, and what R does when it fits one."""
