"""The parts of a page. They take held-out predictions, and know nothing of the commands."""
