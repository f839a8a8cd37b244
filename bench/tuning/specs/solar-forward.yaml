study: solar
inputs:
  solar: builtin:greensboro
  tasks: {generate: {profile: ml}}
policies: [forward]
params:
  days: 3
  forecast: {model: empirical}
tune:
  policy: forward
  space:
    params.quantile: {from: 0.05, to: 0.95}
    params.refresh: [3h, 6h, 12h, 24h]
