# A node lives on solar power alone, and the grid takes whatever it does not.
# Which tasks should it accept? A good policy uses much of the sun, and seldom
# has to hand over to the grid a task that it accepted.
name: solar
study: solar

inputs:
  solar: builtin:greensboro # or your own plant: a file of time stamps and power
  tasks: # or a table: id,arrival,deadline,work_s,kind
    generate: {profile: ml, per_day: 1374, work_s: 20} # due at midnight

policies:
  - reactive # the baseline: expects the present power to last
  - predictive # plans on the forecast
  - forward # and starts planned tasks early
  - lazy # accepts everything
  - adaptive # uses the forecast's spread, and the day so far

seeds: [1] # `seeds: 10` draws ten sets of tasks, and gives confidence intervals

params:
  days: 5 # the series' last days; `start: 2025-05-01` chooses others
  forward_window: 8h # how much earlier than planned a task may start
  forecast:
    model: deepar # or empirical, which needs no training, or oracle, the truth
    history: 672h # train on the four weeks before the period

# A sweep over scheduling parameters trains only once:
# sweep:
#   params.forward_window: [0h, 2h, 4h, 8h, 12h]
