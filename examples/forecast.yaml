# Day-ahead forecasts of a typical year's last four weeks of sun in Greensboro:
# our DeepAR and the paper's, beside two baselines that need no training.
name: forecast
study: forecast

inputs:
  series: builtin:greensboro

policies: [empirical, seasonal-naive, deepar-paper, deepar]

params:
  windows: 28
  horizon: 24h
