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
          files: ["!${base-path}/starter/**", "!**/internal/devserver/**", "!**/e2e/doc.go", "!**/e2e/manual/doc.go"]
          deny:
            - {pkg: github.com/wattflow/wattflow/internal/devserver, desc: only the starter's main embeds the server}
        registry:
          files: ["!${base-path}/internal/cli/**", "!${base-path}/worker/**", "!${base-path}/bench/**", "!${base-path}/internal/steer/**", "!${base-path}/internal/studies/studies.go", "!$test"]
          deny:
            - {pkg: github.com/wattflow/wattflow/internal/studies, desc: only the programs and the registry know a study by name}
        commands:
          files: ["!${base-path}/starter/**", "!${base-path}/internal/cli/**", "!$test"]
          deny:
            - {pkg: github.com/wattflow/wattflow/internal/cli, desc: the commands are the top layer}
        temporal:
          files:
            - "${base-path}/{config,datasets}/**"
            - "${base-path}/internal/{base,bundle,cli,cloud,diff,energy,feeds,numeric,outside,report,results,runner,slurm,steer,store,studies,study}/**"
            - "!$test"
          deny:
            - {pkg: go.temporal.io, desc: "only the lab, workflows and activities know Temporal"}
        workflows:
          files: ["${base-path}/workflows/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/wattflow/wattflow, desc: workflows use only the types that activities take and give}
          allow:
            - github.com/wattflow/wattflow/activities$
            - github.com/wattflow/wattflow/internal/cloud$
            - github.com/wattflow/wattflow/internal/runner$
            - github.com/wattflow/wattflow/internal/steer$
            - github.com/wattflow/wattflow/internal/study$
        below-workflows:
          files: ["${base-path}/activities/**", "${base-path}/internal/{bundle,cloud,diff,feeds,outside,results,runner,slurm,steer,store}/**", "!$test"]
          deny:
            - {pkg: github.com/wattflow/wattflow/workflows, desc: this is below workflows}
            - {pkg: github.com/wattflow/wattflow/internal/lab, desc: this is below the lab}
            - {pkg: github.com/wattflow/wattflow/internal/report, desc: workflows must not import plotting}
        infrastructure:
          files: ["${base-path}/internal/{bundle,cloud,diff,feeds,outside,report,results,runner,slurm,store}/**", "!$test"]
          deny:
            - {pkg: github.com/wattflow/wattflow/activities, desc: infrastructure is below activities}
            - {pkg: github.com/wattflow/wattflow/internal/energy, desc: infrastructure knows nothing of what the studies model}
        config:
          files: ["${base-path}/config/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/wattflow/wattflow, desc: config needs only the study interface}
          allow:
            - github.com/wattflow/wattflow/internal/base/
            - github.com/wattflow/wattflow/internal/study$
        studies:
          files: ["${base-path}/internal/studies/*/**", "${base-path}/internal/energy/{forecasting,sitespec}/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/wattflow/wattflow, desc: a study imports no other study and no infrastructure}
          allow:
            - github.com/wattflow/wattflow/datasets
            - github.com/wattflow/wattflow/internal/base/
            - github.com/wattflow/wattflow/internal/cloud$
            - github.com/wattflow/wattflow/internal/energy/
            - github.com/wattflow/wattflow/internal/numeric/
            - github.com/wattflow/wattflow/internal/study$
        study:
          files: ["${base-path}/internal/study/*.go", "${base-path}/internal/cloud/*.go", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/wattflow/wattflow, desc: an interface knows none of what fills it in}
          allow:
            - github.com/wattflow/wattflow/datasets$
            - github.com/wattflow/wattflow/internal/base/
            - github.com/wattflow/wattflow/internal/cloud$
            - github.com/wattflow/wattflow/internal/numeric/
        energy:
          files: ["${base-path}/internal/energy/**", "!${base-path}/internal/energy/{forecasting,sitespec}/**", "!**/sitetest/**", "!**/batchtest/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/wattflow/wattflow, desc: the energy engines know no study}
          allow:
            - github.com/wattflow/wattflow/datasets
            - github.com/wattflow/wattflow/internal/base/
            - github.com/wattflow/wattflow/internal/energy/
            - github.com/wattflow/wattflow/internal/numeric/
        site:
          files: ["${base-path}/internal/energy/site/**", "!$test"]
          deny:
            - {pkg: github.com/wattflow/wattflow/internal/energy/forecasting, desc: the site engine is given its forecasts and knows no stage}
        datasets:
          files: ["${base-path}/datasets/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/wattflow/wattflow, desc: datasets stand on the base alone}
          allow:
            - github.com/wattflow/wattflow/datasets
            - github.com/wattflow/wattflow/internal/base/
            - github.com/wattflow/wattflow/internal/numeric/rng$
        numeric:
          files: ["${base-path}/internal/numeric/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/wattflow/wattflow, desc: a numerical method knows nothing of the product}
          allow:
            - github.com/wattflow/wattflow/internal/base/
            - github.com/wattflow/wattflow/internal/numeric/
        base:
          files: ["${base-path}/internal/base/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/wattflow/wattflow, desc: the base stands on nothing of ours}
          allow:
            - github.com/wattflow/wattflow/internal/base/

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
