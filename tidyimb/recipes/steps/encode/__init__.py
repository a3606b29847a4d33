"""Steps that make, recode or encode categories."""
