# Outside programs that judge Capstan. The Makefile includes this file.

# FOCUS picks specs by a regular expression. Each of the processes has one workload cluster at a time.
FOCUS ?=
CONFORMANCE_PROCS ?= 5

.PHONY: test-conformance
test-conformance: build ## Run Cluster API's own end-to-end specs in a sandbox. FOCUS picks specs.
	go tool -C test/conformance ginkgo --tags e2e --vet off --procs $(CONFORMANCE_PROCS) --timeout $(E2E_TIMEOUT) \
		--focus '$(FOCUS)' --fail-on-empty --no-color --json-report report.json --output-dir '$(CURDIR)/bin/conformance'

.PHONY: test-neighbours
test-neighbours: build bin/test-azure ## Run cloud-provider-azure, Flux, Terraform, kubeadm, cloud-init and promtool. RUN picks tests.
	go test -vet=off -tags e2e -count=1 -v -timeout $(E2E_TIMEOUT) -parallel $(PARALLEL) -run '$(RUN)' ./test/neighbours

.PHONY: test-outside
test-outside: test-conformance test-neighbours ## Run every outside program, and test-azure against the simulator.

# Both mostly wait, so they run side by side.
.PHONY: test-outside-slice
test-outside-slice: ## The part of test-outside that CI has time for.
	$(MAKE) --jobs 2 --output-sync test-outside FOCUS='QuickStart with (aks|machinedeployment),|KCPAndMachineDeploymentRollout' \
		CONFORMANCE_PROCS=3 RUN='Terraform|Import|GoInstall|Kubeadm|AddOn|Promtool|TestAzure'

# The program is built first, so that an interrupt reaches it and not go run.
.PHONY: test-azure bin/test-azure
test-azure: build bin/test-azure ## Run Capstan in your Azure subscription. It costs money, and asks first.
	bin/test-azure

bin/test-azure:
	$(GO_BUILD) -o $@ ./test/realazure
