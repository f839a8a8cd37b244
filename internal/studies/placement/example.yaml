# Web VMs are placed on hosts every hour, to earn the most after the power bill.
name: placement
study: placement
inputs:
  # Or a table timestamp,vm,cpu, or a folder of PlanetLab or Bitbrains traces.
  load:
    generate: {vms: 24, days: 5}   # add `requests: FILE` to follow a real trace
# There is also milp, which needs the highs or the cbc program.
policies: [first-fit, lambda-rr, best-fit, search]
baseline: best-fit
seeds: 3
params:
  predictor: learned   # or oracle (the truth), or last (the round before)
  train_fraction: 0.2  # the first day trains the models
  round: 1h
  hosts: {count: 20, cpus: 4, base_w: 252, cpu_w: 16.4}
  vm_price: 0.17       # per VM-hour at an SLA of 1
  energy_price: 0.09   # per kWh
  migration_cost: 0
