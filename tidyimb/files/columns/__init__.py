"""Convert text cells to numbers, dates, logicals and labels."""
