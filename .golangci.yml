version: "2"

run:
  tests: true

linters:
  default: standard
  enable: [depguard, errorlint, misspell, nolintlint, unconvert]
  exclusions:
    # Errors from Close and from printing, which checking would not make safer.
    presets: [std-error-handling]
  settings:
    misspell:
      mode: restricted
    # Who may import what: docs/architecture.md has the same as a table.
    depguard:
      rules:
        server:
          files: ["!**/internal/devserver/**"]
          deny:
            - {pkg: go.temporal.io/server, desc: only internal/devserver pays for linking the server}
            - {pkg: github.com/temporalio/ui-server, desc: only internal/devserver pays for linking the Web UI}
        embedding:
          files: ["!${base-path}/starter/**", "!**/internal/devserver/**", "!**/e2e/doc.go"]
          deny:
            - {pkg: github.com/wattflow/wattflow/internal/devserver, desc: only the starter embeds the server}
        registry:
          files: ["!${base-path}/starter/**", "!${base-path}/worker/**", "!${base-path}/bench/**", "!**/internal/study/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/wattflow/wattflow/internal/study/, desc: the runner knows no study by name}
        workflows:
          files: ["${base-path}/workflows/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/wattflow/wattflow, desc: workflows use only the types that activities take and give}
          allow:
            - github.com/wattflow/wattflow/activities$
            - github.com/wattflow/wattflow/internal/cloud$
            - github.com/wattflow/wattflow/internal/runner$
            - github.com/wattflow/wattflow/internal/study$
        activities:
          files: ["${base-path}/activities/**", "!$test"]
          deny:
            - {pkg: github.com/wattflow/wattflow/workflows, desc: activities are below workflows}
            - {pkg: github.com/wattflow/wattflow/internal/lab, desc: activities are below the lab}
        config:
          files: ["${base-path}/config/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/wattflow/wattflow, desc: config needs only the study interface and parameters}
          allow:
            - github.com/wattflow/wattflow/internal/param$
            - github.com/wattflow/wattflow/internal/study$
        studies:
          files: ["**/internal/study/**", "!**/internal/study/all/**", "!**/internal/study/studytest/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: go.temporal.io, desc: a study knows nothing of Temporal}
            - {pkg: github.com/wattflow/wattflow, desc: a study imports no other study and no infrastructure}
          allow:
            - github.com/wattflow/wattflow/datasets
            - github.com/wattflow/wattflow/internal/cloud$
            - github.com/wattflow/wattflow/internal/codec$
            - github.com/wattflow/wattflow/internal/forecast$
            - github.com/wattflow/wattflow/internal/kriging$
            - github.com/wattflow/wattflow/internal/m5p$
            - github.com/wattflow/wattflow/internal/milp$
            - github.com/wattflow/wattflow/internal/minheap$
            - github.com/wattflow/wattflow/internal/param$
            - github.com/wattflow/wattflow/internal/rng$
            - github.com/wattflow/wattflow/internal/sqp$
            - github.com/wattflow/wattflow/internal/stats$
            - github.com/wattflow/wattflow/internal/study$
            - github.com/wattflow/wattflow/internal/study/forecasting$
            - github.com/wattflow/wattflow/internal/tasks$
        shared:
          files: ["${base-path}/internal/forecast/**", "${base-path}/internal/tasks/**", "${base-path}/internal/cloud/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: go.temporal.io, desc: what studies share knows nothing of Temporal}
            - {pkg: github.com/wattflow/wattflow, desc: what studies share stands on datasets and numerics}
          allow:
            - github.com/wattflow/wattflow/datasets
            - github.com/wattflow/wattflow/internal/codec$
            - github.com/wattflow/wattflow/internal/deepar$
            - github.com/wattflow/wattflow/internal/param$
            - github.com/wattflow/wattflow/internal/rng$
        datasets:
          files: ["${base-path}/datasets/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/wattflow/wattflow, desc: datasets stand on parameters alone}
          allow:
            - github.com/wattflow/wattflow/datasets
            - github.com/wattflow/wattflow/internal/charset$
            - github.com/wattflow/wattflow/internal/param$
            - github.com/wattflow/wattflow/internal/rng$
        numerics:
          files:
            - "**/internal/{param,codec,rng,deepar,kriging,sqp,m5p,milp,minheap,stats}/**"
            - "!$test"
          list-mode: lax
          deny:
            - {pkg: go.temporal.io, desc: an engine knows nothing of Temporal}
            - {pkg: github.com/wattflow/wattflow, desc: an engine imports only other engines}
          allow:
            - github.com/wattflow/wattflow/internal/charset$
            - github.com/wattflow/wattflow/internal/child$
            - github.com/wattflow/wattflow/internal/deepar/
            - github.com/wattflow/wattflow/internal/sqp$
        infrastructure:
          files:
            - "**/internal/{store,results,report,runner,outside,openstack,guest}/**"
            - "!$test"
          deny:
            - {pkg: go.temporal.io, desc: infrastructure knows nothing of Temporal}
            - {pkg: github.com/wattflow/wattflow/workflows, desc: infrastructure is below workflows}
            - {pkg: github.com/wattflow/wattflow/activities, desc: infrastructure is below activities}

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
