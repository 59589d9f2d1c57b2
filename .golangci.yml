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
      rules:
        public:
          files: ["!**/internal/**", "!**/cmd/**", "!**/test/**", "!$test"]
          deny:
            - {pkg: github.com/hooklab/hooklab/internal, desc: public packages stand alone}
formatters:
  enable: [gofmt]
