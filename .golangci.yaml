version: "2"

run:
  build-tags: [tools, long, bench]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [rnws]

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - gocritic
    - gocyclo
    - misspell
    - modernize
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  exclusions:
    presets: [std-error-handling]
    rules:
      - { linters: [bodyclose], source: 'websocket\.Dial\(' } # the library closes it
  settings:
    errcheck:
      # These have already checked the error that they return.
      exclude-functions: ["(*rnws/test/harness.Env).MustFail", "(*rnws/test/harness.Env).RequireFailure"]
    gocyclo:
      min-complexity: 22
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      # Imports run one way: cmd, mcp > supervisor > observe > devices > lifecycle > workspace > locks > internal.
      rules:
        front-ends:
          files: ["${base-path}/supervisor/**", "${base-path}/observe/**", "${base-path}/devices/**", "${base-path}/lifecycle/**", "${base-path}/workspace/**", "${base-path}/locks/**", "${base-path}/internal/**"]
          deny: [{ pkg: rnws/cmd, desc: imports run one way }, { pkg: rnws/mcp, desc: imports run one way }]
        supervisor:
          files: ["${base-path}/observe/**", "${base-path}/devices/**", "${base-path}/lifecycle/**", "${base-path}/workspace/**", "${base-path}/locks/**", "${base-path}/internal/**"]
          deny: [{ pkg: rnws/supervisor, desc: imports run one way }]
        observe:
          files: ["${base-path}/devices/**", "${base-path}/lifecycle/**", "${base-path}/workspace/**", "${base-path}/locks/**", "${base-path}/internal/**"]
          deny: [{ pkg: rnws/observe, desc: imports run one way }]
        devices:
          files: ["${base-path}/lifecycle/**", "${base-path}/workspace/**", "${base-path}/locks/**", "${base-path}/internal/**"]
          deny: [{ pkg: rnws/devices, desc: imports run one way }]
        lifecycle:
          files: ["${base-path}/workspace/**", "${base-path}/locks/**", "${base-path}/internal/**"]
          deny: [{ pkg: rnws/lifecycle, desc: imports run one way }]
        workspace:
          files: ["${base-path}/locks/**", "${base-path}/internal/**"]
          deny: [{ pkg: rnws/workspace, desc: imports run one way }]
        locks:
          files: ["${base-path}/internal/**"]
          deny: [{ pkg: rnws/locks, desc: imports run one way }]
        api-client:
          files: ["${base-path}/supervisor/api/**"]
          deny:
            - { pkg: rnws/supervisor, desc: the client imports no feature }
            - { pkg: rnws/observe, desc: the client imports no feature }
            - { pkg: rnws/devices, desc: the client imports no feature }
            - { pkg: rnws/lifecycle, desc: the client imports no feature }
        drivers:
          files: ["!${base-path}/workspace/store/**"]
          deny: [{ pkg: github.com/glebarez, desc: only workspace/store opens databases }]
        test-support:
          files: ["!$test", "!${base-path}/test/**"]
          deny: [{ pkg: rnws/test, desc: product code knows nothing of the tests }]
