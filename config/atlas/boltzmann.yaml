# Restricted Boltzmann machines with one hidden unit, as a user's model. The claim is derived, and unpublished.
# Numerical conjecture: λ = M/4 and m = 1.
model: boltzmann.py:build_machine
sweep:
  M: [3, 4, 5, 6]
method: rlct
precision: 0.003
conjecture: {lambda: M/4, m: 1}
