# Jobs arrive at a grid of unlike, unreliable resources. Which dispatch rule serves them best?
name: grid
study: grid
inputs:
  # Or builtin:paper-grid, or a table id,speed with optional memory_gb, security,
  # reliability, price_per_s, watts, join_s and leave_s.
  resources: {generate: {count: 10}}
  # Or a table id,arrival_s,work_s with optional memory_gb and min_trust, or an SWF log.
  jobs: {generate: {count: 200, work_s: 100, gap_s: 10}}
  # In place of both, a matrix of run times:
  # etc: u_c_hihi.0
policies: [matrix, matrix-sum, round-robin, mct, min-min, max-min, sufferage, search]
baseline: matrix
seeds: 10
params:
  failures: true                # an attempt fails with probability 1 - reliability
  objective: mean_completion    # what search lowers; or makespan
sweep:
  inputs.jobs.generate.gap_s: [3, 5, 10]    # from overload to light load
detail: first-seed
