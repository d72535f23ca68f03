version: "2"
run:
  build-tags: [e2e]
  timeout: 20m
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - forcetypeassert
    - gocritic
    - misspell
    - nilerr
    - revive
    - unconvert
    - usestdlibvars
  settings:
    depguard:
      rules:
        azure-sdk:
          files: ["$all", "!**/internal/azure/**", "!**/test/realazure/**", "!$test"]
          deny:
            - pkg: github.com/Azure/azure-sdk-for-go
              desc: only internal/azure imports the Azure SDK
        product:
          files: ["**/api/**", "**/controllers/**", "**/internal/**", "!$test"]
          deny:
            - pkg: github.com/capstan-provider/capstan/test
              desc: the manager imports nothing under test/
        internal:
          files: ["**/api/**", "**/internal/**"]
          deny:
            - pkg: github.com/capstan-provider/capstan/controllers
              desc: imports point from controllers to internal to api
        simulator:
          files: ["**/test/azuresim/**"]
          deny:
            - pkg: github.com/capstan-provider/capstan/internal
              desc: the simulator shares no code with the provider
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
