"""R's model formulas, parsed rather than evaluated, and the design matrices that they describe."""

from tidyimb.formula.design import Design
from tidyimb.formula.terms import Formula, Terms

__all__ = ["Design", "Formula", "Terms"]
