# The mixture of Watanabe's Figures 1.4 and 1.5: λ̂ is small at small n, and converges to the regular λ = 1.
model: shifted_mixture
arguments: {a: 0.5, b: 0.3}
n: [10, 30, 100, 300, 1e3, 3e3, 1e4, 3e4, 1e5, 3e5, 1e6, 1e8, 1e10, 1e12, 1e14, 1e16, 1e18, 1e20, 1e22, 1e24]
