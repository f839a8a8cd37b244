# Berral, Gavaldà and Torres: 24 web VMs on 20 hosts for four days, at rising prices of
# power. With highs or cbc on PATH, milp can join the policies.
name: papers-placement
study: placement
inputs:
  load: {generate: {vms: 24, days: 5}}
policies: [first-fit, lambda-rr, best-fit, search]
baseline: best-fit
seeds: 5
params:
  hosts: {count: 20, cpus: 4, base_w: 252, cpu_w: 16.4}
  vm_price: 0.17
  predictor: learned
  milp: {nodes: 1, gap: 0.005} # far less work than the defaults; mip_gap says what was proved
sweep:
  params.energy_price: [0.09, 0.27, 0.45, 0.9]
detail: first-seed
