# Release archives with the starter and the worker.
# To build them without publishing: goreleaser release --snapshot --clean
version: 2
project_name: wattflow

builds:
  - &program
    id: starter
    main: ./starter
    binary: starter
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags:
      - -s -w -X github.com/wattflow/wattflow/internal/base/version.release=v{{ .Version }}
    mod_timestamp: "{{ .CommitTimestamp }}"
  - <<: *program
    id: worker
    main: ./worker
    binary: worker

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    wrap_in_directory: true
    files:
      - LICENSE
      - README*
      - CHANGELOG.md
      - docs/*.md
      - docs/studies/*.md
      - docs/*.svg
      - examples/*.yaml
      - examples/notebooks/*.ipynb
      - examples/papers/*.yaml
      - examples/policies/*.py
      - examples/slurm/*.lua
      - python/pyproject.toml
      - python/src/wattflow/*.py
      - python/src/wattflow/py.typed

checksum:
  name_template: checksums.txt

release:
  github: {owner: wattflow, name: wattflow}
  draft: true
