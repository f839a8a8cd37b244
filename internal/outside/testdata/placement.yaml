study: placement
inputs: {load: {generate: {vms: 2, days: 1}}}
params: {predictor: oracle, round: 6h}
