# Plugs Capstan into Cluster API's own Tiltfile, which needs kind and Docker. See docs/sandbox.md.
name: capstan
config:
  image: localhost/capstan-manager
  go_main: .
  live_reload_deps: [main.go, flags.go, go.mod, go.sum, api, controllers, internal]
  label: CAPSTAN
  version: v0.1.99
