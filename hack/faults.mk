# The fault sweep. The Makefile includes this file.

SEED ?= 1

.PHONY: test-faults
test-faults: build ## Fault every write of every lifecycle. FAULTS_FLAGS narrows the sweep.
	go run ./test/faults $(FAULTS_FLAGS)

.PHONY: test-faults-slice
test-faults-slice: build ## Give each write of the AKS lifecycles one fault, picked by SEED.
	go run ./test/faults -chain aks -effect mixed -rounds 1 -seed $(SEED) $(FAULTS_FLAGS)
