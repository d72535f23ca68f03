.DEFAULT_GOAL := help
SHELL := bash
.SHELLFLAGS := -eu -o pipefail -c

TOOLS := go run ./test/tools install
GO_BUILD := go build -ldflags='-s -w'
# The modules in test/neighbours only pin programs, and have no code.
MODULES := . test/conformance
GENERATED := api/v1beta1/zz_generated.deepcopy.go config/crd config/rbac/role.yaml config/webhook/manifests.yaml docs/api.md docs/conditions.md \
	internal/trouble/zz_generated.reasons.go config/monitoring/alerts.yaml templates/gitops/argocd/health.yaml templates/addons-*.yaml

# RUN picks end-to-end tests by name, as go test -run does. PARALLEL is how many run at once.
RUN ?= .
PARALLEL ?= 10
E2E_TIMEOUT ?= 60m

.PHONY: help
help: ## List the targets.
	@grep -hE '^[a-z0-9-]+:.*## ' $(MAKEFILE_LIST) | sort | awk -F ':.*## ' '{printf "  %-18s %s\n", $$1, $$2}'

.PHONY: manager
manager: ## Build bin/manager alone.
	$(GO_BUILD) -o bin/manager .

.PHONY: build
build: manager ## Put manager, capstan, sandbox, clusterctl, kubectl and what the sandbox runs in bin/.
	$(GO_BUILD) -o bin/capstan ./cmd/capstan
	$(GO_BUILD) -o bin/sandbox ./test/sandbox
	$(TOOLS) sandbox-deps

.PHONY: demo
demo: build ## Show Capstan at work in the sandbox. CHAPTERS picks chapters by name.
	go run ./test/demo $(CHAPTERS)

.PHONY: test
test: test-unit test-e2e ## Run the unit and end-to-end tests.

.PHONY: test-unit
test-unit: ## Run the tests that need no sandbox.
	go test -vet=off ./...

.PHONY: test-e2e
test-e2e: build ## Run the end-to-end tests in a sandbox. RUN picks tests.
	go test -vet=off -tags e2e -count=1 -v -timeout $(E2E_TIMEOUT) -parallel $(PARALLEL) -run '$(RUN)' ./test/e2e

.PHONY: test-race
test-race: ## Run the unit tests, and the manager through AKS and VM lifecycles, under the race detector.
	go test -vet=off -race ./...
	$(GO_BUILD) -race -o bin/manager-race .
	E2E_MANAGER='$(CURDIR)/bin/manager-race' $(MAKE) test-e2e RUN='TestAKSPoolDeletionFollowsItsBudgetPolicy|TestPreservationUnderAMachineDeployment|TestMachineSetPlacement'

.PHONY: bench
bench: build ## Measure calls, time and memory, in about 50 minutes. Writes bin/bench.json.
	go run ./test/bench $(BENCH_FLAGS)

.PHONY: lint
lint: ## Run golangci-lint on all code, tests too.
	$(TOOLS) golangci-lint
	for module in $(MODULES); do (cd $$module && '$(CURDIR)/bin/golangci-lint' run --allow-serial-runners ./...); done

.PHONY: vet
vet: ## Type-check all code with go vet.
	for module in $(MODULES); do go vet -C $$module -tags e2e ./...; done

.PHONY: generate
generate: ## Regenerate deep copies, CRDs, RBAC, the webhook configuration, the reference pages, the lists of reasons and the add-ons' manifests.
	test -x bin/controller-gen || $(TOOLS) controller-gen
	bin/controller-gen object crd paths=./api/... output:crd:dir=config/crd/bases
	bin/controller-gen rbac:roleName=manager-role webhook paths='{.,./controllers/...,./internal/...}'
	hack/crd-kustomization.sh > config/crd/kustomization.yaml
	go run ./hack/docgen
	go run ./hack/addongen

.PHONY: freeze-api
freeze-api: generate ## Record the CRDs as released. Run it when you release, once make test passes.
	mkdir -p test/compat/released/crds
	cp config/crd/bases/*.yaml test/compat/released/crds/

.PHONY: verify-generated
verify-generated: ## Fail if make generate would change anything.
	@sums() { find $(GENERATED) -type f -exec sha256sum {} + | sort -k2; }; before=$$(sums); \
	$(MAKE) generate; \
	diff <(echo "$$before") <(sums) || { echo 'Generated files were out of date. Commit what make generate wrote.'; exit 1; }

include $(wildcard hack/*.mk)
