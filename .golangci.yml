version: "2"
run:
  build-tags: [services]
  allow-parallel-runners: true
linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, gocritic, misspell, nolintlint, rowserrcheck, unconvert, usestdlibvars]
  exclusions:
    presets: [std-error-handling]
  settings:
    nolintlint: {require-explanation: true, require-specific: true}
    depguard:
      # Imports point down the layers, which are listed here from the top. Tests may import what they like.
      rules:
        below-cli:
          files: ["${base-path}/internal/**", "!$test"]
          deny:
            - {pkg: github.com/hooklab/hooklab/internal/cli, desc: it is in a higher layer}
        below-server:
          files: ["${base-path}/internal/**", "!**/internal/cli/**", "!**/internal/demo/**", "!**/internal/gatewaytest/**", "!$test"]
          deny:
            - {pkg: github.com/hooklab/hooklab/internal/server, desc: it is in a higher layer}
        below-http:
          files: ["${base-path}/internal/bulk/**", "${base-path}/internal/retention/**", "${base-path}/internal/metrics/**", "${base-path}/internal/monitor/**", "${base-path}/internal/manage/**", "${base-path}/internal/bridge/**", "${base-path}/internal/intake/**", "${base-path}/internal/dispatch/**", "${base-path}/internal/quota/**", "${base-path}/internal/cluster/**", "${base-path}/internal/config/**", "!$test"]
          deny:
            - {pkg: github.com/hooklab/hooklab/internal/api, desc: it is in a higher layer}
            - {pkg: github.com/hooklab/hooklab/internal/console, desc: it is in a higher layer}
        below-manage:
          files: ["${base-path}/internal/bulk/**", "${base-path}/internal/retention/**", "${base-path}/internal/metrics/**", "${base-path}/internal/monitor/**", "${base-path}/internal/intake/**", "${base-path}/internal/dispatch/**", "${base-path}/internal/quota/**", "${base-path}/internal/cluster/**", "${base-path}/internal/config/**", "!$test"]
          deny:
            - {pkg: github.com/hooklab/hooklab/internal/manage, desc: it is in a higher layer}
            - {pkg: github.com/hooklab/hooklab/internal/bridge, desc: it is in a higher layer}
        below-monitor:
          files: ["${base-path}/internal/intake/**", "${base-path}/internal/dispatch/**", "${base-path}/internal/quota/**", "${base-path}/internal/cluster/**", "${base-path}/internal/config/**", "!$test"]
          deny:
            - {pkg: github.com/hooklab/hooklab/internal/metrics, desc: it is in a higher layer}
            - {pkg: github.com/hooklab/hooklab/internal/monitor, desc: it is in a higher layer}
        below-intake:
          files: ["${base-path}/internal/dispatch/**", "${base-path}/internal/quota/**", "${base-path}/internal/cluster/**", "${base-path}/internal/config/**", "!$test"]
          deny:
            - {pkg: github.com/hooklab/hooklab/internal/intake, desc: it is in a higher layer}
        below-dispatch:
          files: ["${base-path}/internal/quota/**", "${base-path}/internal/cluster/**", "${base-path}/internal/config/**", "!$test"]
          deny:
            - {pkg: github.com/hooklab/hooklab/internal/dispatch, desc: it is in a higher layer}
        catalog:
          list-mode: lax
          files: ["${base-path}/internal/catalog/**", "!$test"]
          deny: [{pkg: github.com/hooklab/hooklab/internal/, desc: it is not in a lower layer}]
          allow:
            - github.com/hooklab/hooklab/internal/store
            - github.com/hooklab/hooklab/internal/guard
            - github.com/hooklab/hooklab/internal/secret
            - github.com/hooklab/hooklab/internal/model
            - github.com/hooklab/hooklab/internal/cloudevent
            - github.com/hooklab/hooklab/internal/contract
            - github.com/hooklab/hooklab/internal/redact
            - github.com/hooklab/hooklab/internal/retry
        store:
          list-mode: lax
          files: ["${base-path}/internal/store/**", "!**/storetest/**", "!$test"]
          deny: [{pkg: github.com/hooklab/hooklab/internal/, desc: it is not in a lower layer}]
          allow:
            - github.com/hooklab/hooklab/internal/store
            - github.com/hooklab/hooklab/internal/model
            - github.com/hooklab/hooklab/internal/tally
        foundations:
          list-mode: lax
          files: ["${base-path}/internal/admit/**", "${base-path}/internal/guard/**", "${base-path}/internal/secret/**", "${base-path}/internal/model/**", "${base-path}/internal/tally/**", "!$test"]
          deny: [{pkg: github.com/hooklab/hooklab/internal/, desc: it is not in a lower layer}]
          allow:
            - github.com/hooklab/hooklab/internal/model
            - github.com/hooklab/hooklab/internal/redact
        pure:
          list-mode: lax
          files: ["${base-path}/internal/cloudevent/**", "${base-path}/internal/contract/**", "${base-path}/internal/doctor/**", "${base-path}/internal/gate/**", "${base-path}/internal/redact/**", "${base-path}/internal/report/**", "${base-path}/internal/retry/**", "!$test"]
          deny: [{pkg: github.com/hooklab/hooklab/internal/, desc: it is not in a lower layer}]
          allow:
            - github.com/hooklab/hooklab/internal/cloudevent
            - github.com/hooklab/hooklab/internal/contract
            - github.com/hooklab/hooklab/internal/doctor
            - github.com/hooklab/hooklab/internal/gate
            - github.com/hooklab/hooklab/internal/redact
            - github.com/hooklab/hooklab/internal/report
            - github.com/hooklab/hooklab/internal/retry
        no-io:
          files: ["${base-path}/internal/cloudevent/**", "${base-path}/internal/contract/**", "${base-path}/internal/doctor/**", "${base-path}/internal/gate/**", "${base-path}/internal/redact/**", "${base-path}/internal/report/**", "${base-path}/internal/retry/**", "${base-path}/pipeline/**", "${base-path}/signature/**", "${base-path}/payload/**", "${base-path}/problem/**", "${base-path}/stomp/frame/**", "${base-path}/stomp/session/**", "!**/mkpage/**", "!$test"]
          deny:
            - {pkg: net$, desc: a pure package also runs as Wasm}
            - {pkg: os$, desc: a pure package also runs as Wasm}
            - {pkg: os/exec, desc: a pure package also runs as Wasm}
            - {pkg: database/sql, desc: a pure package also runs as Wasm}
        pipeline:
          list-mode: lax
          files: ["${base-path}/pipeline/**", "!$test"]
          deny: [{pkg: github.com/hooklab/hooklab/internal/, desc: it is not in a lower layer}]
        signature:
          list-mode: lax
          files: ["${base-path}/signature/**", "!$test"]
          deny: [{pkg: github.com/hooklab/hooklab, desc: it is not in a lower layer}]
          allow:
            - github.com/hooklab/hooklab/signature
            - github.com/hooklab/hooklab/payload
            - github.com/hooklab/hooklab/problem
        payload:
          list-mode: lax
          files: ["${base-path}/payload/**", "${base-path}/problem/**", "!$test"]
          deny: [{pkg: github.com/hooklab/hooklab, desc: it is not in a lower layer}]
          allow:
            - github.com/hooklab/hooklab/problem
        stomp:
          list-mode: lax
          files: ["${base-path}/stomp/**", "!$test"]
          deny: [{pkg: github.com/hooklab/hooklab, desc: it is not in a lower layer}]
          allow:
            - github.com/hooklab/hooklab/stomp/frame
            - github.com/hooklab/hooklab/stomp/session
formatters:
  enable: [gofmt]
