# The model-based test. The Makefile includes this file.

SEEDS ?= 1-20
MODEL_PARALLEL ?= 10

.PHONY: test-model
test-model: build ## Edit both kinds of pool at random and check the promises. SEEDS picks the runs.
	MODEL_SEEDS='$(SEEDS)' go test -vet=off -tags e2e -count=1 -v -timeout $(E2E_TIMEOUT) -parallel $(MODEL_PARALLEL) -run '$(RUN)' ./test/model

.PHONY: test-model-slice
test-model-slice: SEEDS = 1-3
test-model-slice: test-model ## Run test-model with three seeds.
