# The paper's experiment: its five resources, and a growing number of jobs that all
# wait from the start. Does the mean completion time grow in proportion?
name: grid-job-count
study: grid
inputs:
  resources: builtin:paper-grid
  jobs: {generate: {count: 100, work_s: 100}}
policies: [matrix, matrix-sum, round-robin, mct, min-min, max-min, sufferage, search]
baseline: matrix
seeds: 10
params:
  objective: mean_completion
  search_steps: 1000000
sweep:
  inputs.jobs.generate.count: [25, 50, 100, 200, 400, 800]
detail: first-seed
