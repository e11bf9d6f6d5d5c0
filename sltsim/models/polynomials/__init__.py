"""A polynomial as a potential: parsed exactly, written as a sum of squares, and evaluated."""
