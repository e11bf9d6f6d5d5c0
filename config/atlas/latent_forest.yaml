# A tree with five leaves, and four true subforests.
model: latent_forest
arguments: {edges: "1-6,2-6,6-7,7-8,3-7,4-8,5-8"}
sweep:
  true_edges: ["1-6,2-6,6-7,7-8,3-7,4-8,5-8", "7-8,3-7,4-8,5-8", "1-6,6-7,7-8,5-8", none]
method: rlct
