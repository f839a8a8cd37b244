name: released
study: grid
inputs:
  resources:
    path: builtin:paper-grid
  jobs:
    generate:
      count: 10
      work_s: 100
      work_spread: 0.5
      gap_s: 0
      demanding: 1
      max_memory_gb: 0
      max_trust: 0
policies: [round-robin, mct]
baseline: round-robin
seeds: 3
params:
  failures: false
  objective: makespan
  remap_effort: 5000
sweep: {}
detail: none
