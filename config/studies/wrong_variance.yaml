# N(w, σ²) is misspecified for N(0, 1) unless σ = 1: λ = ½ and ν = 1/(2σ²) (Yamada, §2.3).
model: normal_mean
sweep: {sigma: [0.7, 1, 2]}
beta: [0.5, 1, 2]
