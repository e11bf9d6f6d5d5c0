# One softmax head with a uniform truth. The formula is unrefereed.
# Every fraction and m agrees with it.
model: attention
sweep:
  tokens: [2, 3, 4]
  embedding: [1, 2, 3]
method: rlct
