# Huang, Guo, Liu and Yan: their five resources, and more and more jobs that all wait
# from the start.
name: papers-grid
study: grid
inputs:
  resources: builtin:paper-grid
  jobs: {generate: {count: 100, work_s: 100}}
policies: [matrix, round-robin, search]
seeds: 10
params:
  objective: mean_completion
  search_steps: 1000000
sweep:
  inputs.jobs.generate.count: [25, 50, 100, 200, 400, 800]
detail: first-seed
