# Run these studies with: sltsim run --config config.yaml --out results
studies:
  - built_in.yaml
  - my_model.yaml

# Without `cluster`, tasks run on the local machine.
# cluster: {kind: slurm, jobs: 4, options: {cores: 16, memory: 32GB, queue: batch}}
# cluster: {address: "tcp://127.0.0.1:8786"}
