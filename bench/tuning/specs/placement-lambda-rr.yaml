study: placement
inputs:
  load: {generate: {vms: 24, days: 3}}
policies: [lambda-rr]
tune:
  policy: lambda-rr
  space:
    params.lambda: {from: 0.05, to: 1}
