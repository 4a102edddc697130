"""How well predictions match outcomes, with intervals."""
