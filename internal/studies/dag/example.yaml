# Many workflows on few processors: which policy takes the least energy by the deadline?
name: dag-example
study: dag

inputs:
  # Your own workflows: a file, a list or a glob of WfFormat, DAX, STG, DOT or plain JSON.
  #   dags: workflows/*.json
  dags:
    generate: {count: 10, tasks: 20}

policies: [traditional, heft, ees, eadus, tebus, ead-pro, meo, mes, search]
seeds: 3

params:
  # server, phone, or {idle_w: 10, link_w: 2, levels: [{speed: 0.5, watts: 25}, {speed: 1, watts: 70}]}
  power: server
  # makespan: a used processor is on until all work ends. span: from its first start to its last end.
  idle: makespan
  # The deadline is traditional's makespan times 1 + slack.
  slack: 0
