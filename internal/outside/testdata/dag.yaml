study: dag
inputs: {dags: {generate: {count: 1, tasks: 6}}}
