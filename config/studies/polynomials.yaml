# Aoyagi's Example 2: K = w₁⁴w₂⁶ has λ = 1/6, and K = w₁⁶ + w₁²w₂⁴ has λ = 1/3.
model: polynomial
sweep: {example: [1, 2]}
beta: [0.5, 1, 2]
