"""`x.verb()` and `verb(x)` from one definition. Only here does a method reach a function of a higher layer."""
