# What would deferring jobs save on a batch queue, and who would wait for it? A policy
# only sets a job's earliest start, and the cluster's backfilling does the rest.
name: cluster
study: cluster

inputs:
  jobs: {generate: {load: 0.65}} # or the output of sacct, an SWF log, or a table
  carbon: builtin:synthetic-carbon # g/kWh; also price, solar, base_load and weather

policies: # with a real log, add as-logged
  - backfill # the baseline: defers nothing
  - best-window # gives each job its cleanest forecast window on arrival
  - planner # learns run times, and weighs each gain against the wait
  # Variants trace the curve of saving against waiting.
  - {name: planner-6h, use: planner, params: {max_delay: 6h}}
  - {name: planner-eager, use: planner, params: {waiting_price: 0.005}} # kg per hour of a job's wait

params:
  start: 2025-03-01
  days: 28
  objective: carbon # or cost, or a carbon price that joins them
  site: {nodes: 100, idle_w: 150, max_w: 600, pue: 1.3}
  max_delay: 24h # the most that a job is deferred
  flexible: {qos: [green]} # the jobs that opted in; default: all
