"""From a response to the formulas that it offers, for every family.

Notation with two readings is tried both ways: an odd root of a negative number in a list as principal and
as real, and several plus-or-minus signs in a corrected root as linked and as independent. A symbol's last
definition counts, and holds for a whole box unless the box defines it again. The question's own letters
cannot be redefined.
"""
