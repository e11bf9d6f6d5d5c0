"""The search for a formula that gives λ in terms of the arguments of a sweep."""
