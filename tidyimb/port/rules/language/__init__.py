"""R's operators, tests, loops and maps, and the ways to reach into a value."""
