study: carbon
inputs:
  solar: {path: builtin:greensboro, capacity_w: 20000}
  carbon: builtin:synthetic-carbon
  tasks:
    generate: {per_day: 28, work_s: 7200, max_nodes: 4, slack: 16h, scheduled: 0.3, sensitive: 0.1}
policies: [best-window]
params:
  start: 2025-02-22
  days: 5
  site: {nodes: 24, idle_w: 100, max_w: 500}
  forecast: {model: empirical}
tune:
  policy: best-window
  space:
    params.quantile: {from: 0.05, to: 0.95}
    params.headroom: {from: 0, to: 2}
    params.margin: {from: 0s, to: 4h}
