# How well can tomorrow's solar power be foreseen? Each of the series' last days
# is forecast from the values before it, and scored against what happened.
name: forecast
study: forecast

inputs:
  series: builtin:greensboro # or a file, several files, or a file with a column per series
  # weather: {path: runs.csv, delay: 6h} # weather forecasts, each with its time of issue
  # covariates: holidays.csv # series known in advance

policies:
  - empirical # the baseline: each time of day's quantiles over the last seven days
  - seasonal-naive # the day before
  - deepar # DeepAR on the departure from the recent time-of-day profile
  # - ensemble # DeepAR and regressions, weighted by their record; the one for weather
  # - deepar-paper # DeepAR on the series itself; slower to train
  # - file # a forecast made elsewhere, named by params.file

seeds: [1] # `seeds: 5` trains five networks, and gives confidence intervals

params:
  windows: 28 # stretches to backtest on; 0 forecasts past the data's end
  horizon: 24h # the length of each
  # stride: 6h # time between their origins, so that they overlap
  # refit: 168h # train again every week
  # history: 1440h # use only the 60 days before the first window
  # batches: 500 # train exactly so long; unset, until held-out days stop improving

# sweep:
#   params.cell: [lstm, gru]
#   params.likelihood: [gaussian, student-t]
