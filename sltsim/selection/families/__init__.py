"""The families that `select` compares, behind one interface."""
