# Dang, Wang and Xue, second half: three quantiles and a forward window, for ML and
# edge tasks. docs/papers.md shows how to give it a real plant.
name: papers-solar
study: solar
inputs:
  solar: builtin:greensboro
  tasks: {generate: {profile: ml, per_day: 1374}}
policies:
  - reactive
  - predictive
  - forward # with no window, this is predictive
  - {name: conservative, use: forward, params: {quantile: 0.1}}
  - {name: optimistic, use: forward, params: {quantile: 0.9}}
  - {name: adaptive, use: adaptive, params: {forecast: {model: deepar}}}
seeds: 4
params:
  days: 5
  forecast: {model: deepar-paper, history: 14d}
sweep:
  inputs.tasks.generate.profile: [ml, edge]
  inputs.tasks.generate.work_s: [15, 30] # less work than the sun allows, and more
  params.forward_window: {from: 0h, to: 16h, step: 2h}
detail: first-seed
