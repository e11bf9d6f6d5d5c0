# Aoyagi and Watanabe (2005): λ = 13.5, 15, 16 and 17.
model: reduced_rank
sweep: {H: [3, 4, 5, 6]}
arguments: {M: 6, N: 6, r: 3}
