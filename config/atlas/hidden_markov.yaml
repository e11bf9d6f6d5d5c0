# Hidden Markov models with two states and three symbols. No exact value is published.
# With one true state, every interval contains 7/4, but none singles it out.
model: hidden_markov
arguments: {symbols: 3}
sweep:
  length: [2, 3, 4]
  r: [1, 2]
method: rlct
