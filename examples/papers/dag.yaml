# Xue and Shao: few and many random DAGs under a phone's power model. The paper does
# not say how it counts idle time, so both ways are run.
name: papers-dag
study: dag
inputs:
  dags: {generate: {count: 40, tasks: 20}}
policies: [traditional, ees, eadus, tebus, ead-pro, meo, mes, search]
seeds: 5
params:
  power: phone
sweep:
  inputs.dags.generate.count: [5, 40]
  params.idle: [makespan, span]
detail: first-seed
