# Xue and Shao's experiment: more and more DAGs, on a server and on a phone.
# Do meo and mes save 20% of the energy, and mes 60% of the processors? Compare
# saving and processor_saving under the two ways of counting idle time.
name: dag
study: dag

inputs:
  dags:
    generate: {tasks: 20}

policies: [traditional, heft, ees, eadus, tebus, ead-pro, meo, mes, search]
seeds: 3

sweep:
  inputs.dags.generate.count: [1, 2, 5, 10, 20, 40]
  params.power: [server, phone]
  params.idle: [makespan, span]

detail: first-seed
