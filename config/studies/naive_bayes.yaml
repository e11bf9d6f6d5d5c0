# Yamada's Example 4, with the class variable marginalised out.
model: naive_bayes
beta: [0.5, 1, 2]
