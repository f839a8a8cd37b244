# A site has panels, a battery and a tariff. What does moving its batch tasks save,
# in money and CO2? Policies decide on forecasts, and are billed on what happened.
name: carbon
study: carbon

inputs: # each series is optional, and is a file or a constant
  solar: {path: builtin:greensboro, capacity_w: 20000}
  carbon: builtin:synthetic-carbon # g/kWh
  base_load: 2000 # W
  price: # per kWh; in this table, the first row that holds gives the price
    - {from: "16:00", to: "21:00", days: weekdays, price: 0.32}
    - {from: "23:00", to: "06:00", price: 0.12}
    - {price: 0.20}
  export_price: 0.05
  tasks: # or a table: id,arrival,deadline,work_s,kind,nodes,interruptible
    generate: {per_day: 28, work_s: 7200, max_nodes: 4, slack: 16h, scheduled: 0.3, sensitive: 0.1}

policies:
  - immediate # the baseline: runs tasks on arrival, with the same battery
  - best-window # gives each task its best forecast window
  - planner # plans tasks and battery together, on DeepAR's forecasts
  # The same planner on a worse and on a perfect forecast shows what errors cost.
  - {name: planner-naive, use: planner, params: {forecast: {model: seasonal-naive}}}
  - {name: planner-oracle, use: planner, params: {forecast: {model: oracle}}}

params:
  start: 2025-02-22
  days: 14
  objective: 100/t # carbon, cost, or a carbon price that joins them
  site: {nodes: 24, idle_w: 100, max_w: 500, pue: 1.2}
  battery: {kwh: 20, kw: 10, efficiency: 0.9}
  forecast:
    history: 672h # train on the four weeks before the period
