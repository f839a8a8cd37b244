# What is a weather forecast worth? The weather here is generated: it is the
# plant's own future, with an error that grows with the lead. Give real runs as
#   weather: {path: runs.csv, delay: 6h}
name: weather
study: forecast

inputs:
  series: builtin:greensboro
  weather:
    generate: {error: 0.5, every: 12h, reach: 72h}
    delay: 6h # an origin sees only the runs published by then

policies:
  - empirical # the baseline, which reads no weather
  - deepar
  - ensemble # DeepAR, ridge regressions and quantile networks, weighted by their record

params:
  windows: 56
  horizon: 48h
  stride: 24h # a forecast every day, so the windows overlap
  # refit: 672h # train again every four weeks

# sweep:
#   inputs.weather.generate.error: [0.25, 0.5, 1, 2]
