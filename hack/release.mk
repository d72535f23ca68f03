# Releases and Tilt. The Makefile includes this file.

VERSION ?= v0.1.0
REGISTRY ?= registry.example.com/capstan-provider
ARCHITECTURES ?= amd64 arm64
# PLATFORMS are those of the capstan command.
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
RELEASE_DIR ?= out
# RELEASE_MANAGER names a Linux binary to package instead of compiling for ARCHITECTURES.
RELEASE_MANAGER ?=

RELEASE = go run ./hack/release -version '$(VERSION)' -registry '$(REGISTRY)' -out '$(RELEASE_DIR)'

.PHONY: release
release: ## Write a provider repository, the image and the capstan command to out/. Takes VERSION, REGISTRY, ARCHITECTURES and PLATFORMS.
	$(TOOLS) kustomize
	$(RELEASE) -kustomize bin/kustomize -architectures '$(ARCHITECTURES)' -manager '$(RELEASE_MANAGER)' -platforms '$(PLATFORMS)'

.PHONY: release-push
release-push: ## Push the image that make release wrote. Takes the same VERSION and REGISTRY.
	$(RELEASE) -push

# The Tiltfile deploys nothing through Tilt, so Tilt is kept away from your kubeconfig and from Docker.
TILT = TILT_DISABLE_ANALYTICS=1 KUBECONFIG=/dev/null bin/tilt

.PHONY: tilt-up
tilt-up: ## Run the sandbox under Tilt, rebuilding on save.
	$(TOOLS) tilt
	$(TILT) up --host 127.0.0.1

.PHONY: tilt-ci
tilt-ci: ## Check the Tiltfile: start the sandbox, then create and delete the sample cluster.
	$(TOOLS) tilt
	$(TILT) ci --host 127.0.0.1 --port 0
