study: cluster
inputs: {jobs: {generate: {load: 0.9, per_day: 60}}, carbon: builtin:synthetic-carbon}
params: {start: 2025-03-01, days: 2, site: {nodes: 8}, forecast: {model: seasonal-naive}}
