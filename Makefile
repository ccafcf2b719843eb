# Go and Node are all that build, demo and test need.

export CGO_ENABLED ?= 0

# TAGS=tools adds the tests that need adb, Chromium, tesseract or $RNWS_TEST_CAPTURES.
TAGS ?=
TESTFLAGS ?=
# A regular expression that picks rows of the benchmark by name.
ROWS ?= .
# How long each fuzz target runs: a count of inputs, or a time.
FUZZTIME ?= 50000x

INSTALLED := node_modules/.package-lock.json
MODULES := $(INSTALLED) $(addsuffix /$(INSTALLED),demo-expo test/bare-app test/legacy-expo-app)

# Go's test cache does not see the binary that the tests build, hence -count=1.
# The slowest package is named first so that it starts first.
# An end-to-end test runs a Metro and a phone or a browser, about 1 GB in all, hence the limit on parallel tests.
# make lint runs vet's checks.
GO_TEST = go test -vet=off -count=1 -parallel=2 $(TESTFLAGS) ./test/e2e ./...

.PHONY: build npm-pack modules demo selftest test test-long test-race test-wine bench fuzz lint docs
.DELETE_ON_ERROR:

build:
	go build -ldflags='-s -w' -o bin/ ./cmd/rnws

# VERSION defaults to that of server.json. PLATFORMS, such as linux-x64 or host, defaults to all six.
npm-pack:
	rm -rf dist/npm
	GOFLAGS="-trimpath $$GOFLAGS" node cmd/npm/pack.cjs --version='$(VERSION)' --platforms='$(PLATFORMS)'

modules: $(MODULES)

$(MODULES): %$(INSTALLED): %package-lock.json
	cd ./$* && npm ci --no-audit --no-fund
	touch $@

demo: build $(INSTALLED) demo-expo/$(INSTALLED)
	@bash test/demo.sh

# Tries every driver operation on a device: make selftest DEVICE=android, ios, web or a device's name.
selftest: build demo-expo/$(INSTALLED)
	@bin/rnws -C demo-expo up --device "$${DEVICE:?give DEVICE=android, ios, web or a name}" && bin/rnws -C demo-expo selftest --device "$$DEVICE"; \
	status=$$?; bin/rnws -C demo-expo down >&2; exit $$status

test: $(MODULES)
	$(GO_TEST) -tags='$(TAGS)' -timeout=30m
	npm test

test-long: $(MODULES)
	$(GO_TEST) -tags='long $(TAGS)' -timeout=90m

# The tests and the rnws that they run, both with the race detector, which needs a C compiler.
test-race: $(MODULES)
	CGO_ENABLED=1 RNWS_TEST_BUILD_FLAGS=-race $(GO_TEST) -race -tags='$(TAGS)' -timeout=90m

# The Windows build's process and lock tests. The script says what they need.
test-wine: $(MODULES)
	bash test/wine/run.sh -timeout=30m $(TESTFLAGS)

bench: $(MODULES)
	cd test/bench && go test -tags=bench -count=1 -timeout=60m -run='/($(ROWS))'

# Go fuzzes one target at a time. Their seeds run with every test.
fuzz:
	@git grep -Eo '^func Fuzz[A-Za-z0-9]+' -- '*_test.go' | while IFS=': ' read -r file _ name; do \
		go test "./$${file%/*}" -run='^$$' -fuzz="^$$name\$$" -fuzztime=$(FUZZTIME) -fuzzminimizetime=20x $(TESTFLAGS) || exit; \
	done

lint: $(MODULES)
	golangci-lint run
	npm run lint
	npm run typecheck

docs:
	go test ./cmd/rnws -count=1 -run=TestReference -update
