# The experiment of Berral, Gavaldà and Torres (2011) on generated web VMs: 24
# VMs on 20 hosts for four days, after a day of training. It shows what dearer
# power does, and what the learned models are worth. It needs no solver; with
# highs or cbc on PATH, add milp to the policies.
name: placement
study: placement
inputs:
  load:
    generate: {vms: 24, days: 5}
policies: [first-fit, lambda-rr, best-fit, search]
baseline: best-fit
seeds: 5
params:
  hosts: {count: 20, cpus: 4, base_w: 252, cpu_w: 16.4}
  vm_price: 0.17
sweep:
  params.energy_price: [0.09, 0.45, 0.9, 1.35]
  params.predictor: [learned, last, oracle]
detail: first-seed
