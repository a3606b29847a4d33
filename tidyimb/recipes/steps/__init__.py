"""The built-in steps, by family. Each is a function, bound in `Recipe`, beside the class that does the work."""
