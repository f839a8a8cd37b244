study: solar
inputs: {solar: builtin:greensboro, tasks: solar-tasks.csv}
params: {start: 2025-03-01, days: 1, quantile: 0.5, forecast: {model: seasonal-naive}}
