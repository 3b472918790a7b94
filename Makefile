# Every target installs what it needs into .tools, and needs only Go to begin with.

GOLANGCI_VERSION := 2.12.2
GOLANGCI_DIR := $(CURDIR)/.tools/golangci-lint-$(GOLANGCI_VERSION)
GOLANGCI := $(GOLANGCI_DIR)/bin/golangci-lint
CONDA := $(shell command -v micromamba || command -v mamba || command -v conda)
FUZZTIME ?= 15s
JITTER ?= 60ms

# A cache that checkouts share replays findings under another checkout's paths, where their nolint comments cannot be read.
export GOLANGCI_LINT_CACHE := $(CURDIR)/.tools/golangci-cache

.DEFAULT_GOAL := help
.PHONY: help build demo run test unit shake lint manifests golden promises stored upgrade upgrade-traffic traffic image-test bench soak fuzz dist clean

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-15s %s\n", $$1, $$2 }' Makefile

build: ## Build bin/hostwarden
	go build -o bin/hostwarden .

demo: ## Show the three jobs on a local control plane, then clean up
	@echo "Compiling; the first time takes a few minutes ..."
	@go run ./test/demo

run: ## Start a local control plane with three replicas, and leave it up; takes SET="a=b c=d" and VALUES=file
	@echo "Compiling; the first time takes a few minutes ..."
	@go build -o bin/demo ./test/demo && exec bin/demo --keep --values='$(VALUES)' $(foreach value,$(SET),--set='$(value)')

# The end-to-end suites run a binary that go test knows nothing of, so their results are never cached.
test: ## Run every test with the race detector, end to end included
	go test -race -count=1 -p 2 -timeout 30m ./...

unit: ## Run only the tests that need no control plane
	go test -race $$(go list ./... | grep -v /test/e2e)

shake: ## Run the end-to-end tests with random delays, to find those that pass by luck
	HOSTWARDEN_JITTER=$(JITTER) go test -race -count=2 -p 3 -timeout 30m ./test/e2e/...

lint: $(GOLANGCI) ## Lint code and chart; check dependencies, imports, dead code, size, promises and generated files
	$(GOLANGCI) run ./...
	go mod tidy -diff
	go run ./test/lint
	go run ./test/promises
	@go run ./test/release manifests | diff -u manifests/install.yaml - || { echo "Run: make manifests"; exit 1; }

manifests: ## Write the chart's tables of kinds, and render manifests/install.yaml from it
	@mkdir -p bin
	go run ./test/release kinds
	go run ./test/release manifests > bin/install.yaml
	mv bin/install.yaml manifests/install.yaml
	go test -count=1 ./cmd/internal/openapi -run TestOwnSchemasAreCurrent -update

golden: ## Rewrite the golden files: the generated objects, and the output of the commands
	go test -count=1 ./internal/auth/preview -run TestGolden -update
	go test -count=1 ./test/e2e/offline -update

promises: ## List again what the latest release promises; needs git history
	go run ./test/promises -write

stored: ## Record what a new release stores; needs git history
	go test -tags history -count=1 -run TestRecord ./test/e2e/upgrade

upgrade: ## Roll three replicas from each release to the checkout and back; needs git history
	go test -tags history -count=1 -timeout 30m -v -run TestRollForwardAndBack ./test/e2e/upgrade

upgrade-traffic: ## Upgrade from each release while requests flow, and kill the leader at each write; needs what traffic does, and git history
	go test -tags traffic,history -count=1 -timeout 1h -v ./test/traffic -run TestUpgrade $(TRAFFICFLAGS)

traffic: ## Send requests through real Envoy, istiod, Contour and Authorino; see CONTRIBUTING.md; takes TRAFFICFLAGS
	@echo "Compiling; the first time, istiod and Contour take about ten minutes ..."
	go test -tags traffic -count=1 -timeout 1h -v ./test/traffic $(TRAFFICFLAGS)

image-test: ## Build the Dockerfile and run it as the chart would; needs buildah and bubblewrap
	go test -tags image -count=1 ./test/image

bench: ## Measure against a webhook that allows everything
	@go run ./test/bench $(BENCHFLAGS)

soak: ## Ten minutes of faults, with real Contour as the judge
	@go run ./test/soak $(SOAKFLAGS)

fuzz: ## Run each fuzz target for FUZZTIME
	@set -e; for file in $$(grep -rl --include='*_test.go' --exclude-dir=.tools '^func Fuzz' .); do \
	  for target in $$(sed -n 's/^func \(Fuzz[A-Za-z0-9_]*\).*/\1/p' $$file); do \
	    echo "$$target in $$(dirname $$file)"; \
	    go test -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) $$(dirname $$file); \
	  done; \
	done

dist: ## Build the release files into dist/
	go run ./test/release dist

clean: ## Remove what was built and installed
	rm -rf bin dist .tools

$(GOLANGCI):
	@echo "Installing golangci-lint $(GOLANGCI_VERSION) ..."
ifneq ($(CONDA),)
	$(CONDA) create --yes --quiet --prefix $(GOLANGCI_DIR) --override-channels --channel conda-forge golangci-lint=$(GOLANGCI_VERSION)
else
	GOBIN=$(GOLANGCI_DIR)/bin go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(GOLANGCI_VERSION)
endif
