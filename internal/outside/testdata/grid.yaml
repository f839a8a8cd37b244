study: grid
inputs: {resources: {generate: {count: 3}}, jobs: {generate: {count: 8, work_s: 100, gap_s: 10}}}
params: {failures: true}
