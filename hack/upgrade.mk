# The upgrade test. The Makefile includes this file.

# The release that make test-upgrade starts from.
RELEASED_VERSION := v0.1.0
RELEASED_COMMIT := e27eb04c202514e50d16b94d5e5be0d9eacac731
RELEASED_DIR := bin/released/$(RELEASED_COMMIT)

# -parallel lets every cluster come up at once, however few the cores.
.PHONY: test-upgrade
test-upgrade: $(RELEASED_DIR)/manager build ## Bring clusters up under the last release, then upgrade it to the checkout.
	RELEASED_DIR='$(CURDIR)/$(RELEASED_DIR)' RELEASED_VERSION='$(RELEASED_VERSION)' \
		go test -vet=off -tags e2e -count=1 -v -timeout $(E2E_TIMEOUT) -parallel 16 ./test/upgrade

# The manager is made last, so an interrupted build starts over. Git would stamp it with the checkout's commit.
$(RELEASED_DIR)/manager:
	@git cat-file -e '$(RELEASED_COMMIT)^{commit}' 2>/dev/null || { \
		echo 'This clone lacks $(RELEASED_COMMIT), the commit of $(RELEASED_VERSION). If it is shallow, run: git fetch --unshallow' >&2; exit 1; }
	rm -rf $(@D)
	mkdir -p $(@D)
	git archive $(RELEASED_COMMIT) | tar -x -C $(@D)
	go build -C $(@D) -buildvcs=false -ldflags='-s -w -X main.version=$(RELEASED_VERSION)' -o manager .
