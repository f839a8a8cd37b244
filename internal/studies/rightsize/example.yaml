# The right VM size for each phase of a job.
name: rightsize
study: rightsize
policies: [static, kriging, best-probe, adaptive]
seeds: 10
params:
  # A modelled job; `preset: case-1` or `case-2` gives one of the paper's instead.
  phases:
    - {name: mesh, need: {vcpus: 2, memory_gb: 9}, work_s: 3600}
    - {name: solve, need: {vcpus: 5, memory_gb: 7}, work_s: 10800}
    - {name: report, need: {vcpus: 1, memory_gb: 3}, work_s: 1800}
  start_size: {vcpus: 3, memory_gb: 6}
  max_size: {vcpus: 6, memory_gb: 12}
  probes: 8           # before each phase
  probe_time: 60s
  noise: 0.02         # of a probe's readings
  # For real servers, flavors and resizes, with credentials from clouds.yaml or OS_*:
  # cloud: openstack
  # openstack: {cloud: mycloud, image: debian-12, network: private}
