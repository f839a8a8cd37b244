# Which tasks should a node that lives on solar power alone take?
name: solar
study: solar

inputs:
  solar: builtin:greensboro # or your own plant: a file of time stamps and power
  tasks: # or a table: id,arrival,deadline,work_s,kind
    generate: {profile: ml, per_day: 1374}

policies: [reactive, predictive, forward, lazy, adaptive]

params:
  days: 3 # the series' last days; `start: 2025-06-01` chooses others
  forward_window: 8h # how much earlier a scheduled task may start
  quantile: 0.5 # lower is more cautious
  forecast:
    model: deepar # or empirical, which needs no training, or oracle, the truth
    history: 672h # train on the four weeks before the period
