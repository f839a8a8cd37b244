# Dang, Wang and Xue, first half: DeepAR learns from 14 days, and forecasts a day ahead.
# The paper tests one day. This tests 14, since one day's score is mostly its weather.
name: papers-forecast
study: forecast
inputs:
  series: builtin:greensboro
policies: [deepar-paper, deepar, empirical, seasonal-naive]
seeds: 4
params:
  history: 14d
  horizon: 24h
  windows: 14
detail: first-seed
