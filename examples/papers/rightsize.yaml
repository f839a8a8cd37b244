# Li, Li, Wang and Li: both jobs, with the paper's settings, on the simulated cloud.
name: papers-rightsize
study: rightsize
policies: [static, kriging, adaptive]
seeds: 30
sweep:
  params.preset: [case-1, case-2]
detail: all # the sizes chosen are in the schedule table
