study: carbon
inputs: {carbon: 300, price: [{from: "16:00", to: "21:00", price: 0.3}, {price: 0.1}], tasks: carbon-tasks.csv}
params: {start: 2025-03-01, days: 1, step: 1h, site: {nodes: 4, idle_w: 100, max_w: 500, pue: 1.2}, forecast: {model: oracle}}
