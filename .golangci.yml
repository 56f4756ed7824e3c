version: "2"

run:
  build-tags: [browser, emulators, deploy]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - exhaustive
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilerr
    - noctx
    - nolintlint
    - revive
    - testifylint
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
  settings:
    depguard:
      # Imports run one way: core, api, cloud, the two components, app, cli, test. Tests may import anything.
      rules:
        core:
          files: ["${config-path}/internal/core/**", "!$test"]
          deny:
            - pkg: github.com/spannerautoscaler/spanner-autoscaler/internal/api
            - pkg: github.com/spannerautoscaler/spanner-autoscaler/internal/cloud
            - pkg: github.com/spannerautoscaler/spanner-autoscaler/poller
            - pkg: github.com/spannerautoscaler/spanner-autoscaler/scaler
            - pkg: github.com/spannerautoscaler/spanner-autoscaler/internal/app
            - pkg: github.com/spannerautoscaler/spanner-autoscaler/internal/cli
            - pkg: github.com/spannerautoscaler/spanner-autoscaler/internal/test
            - { pkg: cloud.google.com, desc: Google's clients belong in internal/cloud }
            - { pkg: google.golang.org, desc: Google's clients belong in internal/cloud }
            - { pkg: context, desc: the core does no I/O }
            - { pkg: net, desc: the core does no I/O }
            - { pkg: os, desc: the core does no I/O }
        api:
          files: ["${config-path}/internal/api/**", "!$test"]
          deny:
            - pkg: github.com/spannerautoscaler/spanner-autoscaler/internal/cloud
            - pkg: github.com/spannerautoscaler/spanner-autoscaler/poller
            - pkg: github.com/spannerautoscaler/spanner-autoscaler/scaler
            - pkg: github.com/spannerautoscaler/spanner-autoscaler/internal/app
            - pkg: github.com/spannerautoscaler/spanner-autoscaler/internal/cli
            - pkg: github.com/spannerautoscaler/spanner-autoscaler/internal/test
            - { pkg: cloud.google.com, desc: Google's clients belong in internal/cloud }
            - { pkg: google.golang.org, desc: Google's clients belong in internal/cloud }
        cloud:
          files: ["${config-path}/internal/cloud/**", "!$test"]
          deny:
            - { pkg: github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/target/, desc: only internal/app knows which services there are }
            - pkg: github.com/spannerautoscaler/spanner-autoscaler/poller
            - pkg: github.com/spannerautoscaler/spanner-autoscaler/scaler
            - pkg: github.com/spannerautoscaler/spanner-autoscaler/internal/app
            - pkg: github.com/spannerautoscaler/spanner-autoscaler/internal/cli
            - pkg: github.com/spannerautoscaler/spanner-autoscaler/internal/test
        components:
          files: ["${config-path}/poller/**", "${config-path}/scaler/**", "!$test"]
          deny:
            - { pkg: github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/target/, desc: only internal/app knows which services there are }
            - pkg: github.com/spannerautoscaler/spanner-autoscaler/internal/app
            - pkg: github.com/spannerautoscaler/spanner-autoscaler/internal/cli
            - pkg: github.com/spannerautoscaler/spanner-autoscaler/internal/test
        app:
          files: ["${config-path}/internal/app/**", "${config-path}/function.go", "!$test"]
          deny:
            - pkg: github.com/spannerautoscaler/spanner-autoscaler/internal/cli
            - pkg: github.com/spannerautoscaler/spanner-autoscaler/internal/test
        cli:
          files: ["${config-path}/internal/cli/**", "${config-path}/cmd/**", "!$test"]
          deny:
            - pkg: github.com/spannerautoscaler/spanner-autoscaler/internal/test
    errcheck:
      # Reports go to a terminal or a buffer, where nothing can be done about a failed write.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    exhaustive:
      default-signifies-exhaustive: true
    testifylint:
      # Decisions are exact float64 arithmetic, so tests compare exactly.
      disable: [float-compare]

formatters:
  enable: [gofumpt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/spannerautoscaler/spanner-autoscaler]
