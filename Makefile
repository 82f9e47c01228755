LINT_VERSION := v2.12.2
# The version is in the path, so that changing it installs the linter again.
LINT := bin/tools/$(LINT_VERSION)/golangci-lint

VERSION ?= $(shell git describe --tags --always --dirty)
PLATFORMS ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64 windows-amd64 windows-arm64

.PHONY: build dist test lint long fuzz fuzz-parsers plant bench area rtl

build:
	CGO_ENABLED=0 go build -o bin/cgramap ./cmd/cgramap

dist:
	bash scripts/dist "$(VERSION)" $(PLATFORMS)

test:
	go test ./...

lint: $(LINT)
	@unformatted=$$(gofmt -l .); test -z "$$unformatted" || { echo "run gofmt -w on:" $$unformatted; exit 1; }
	go vet ./...
	$(LINT) run ./...

# The long forms of tests that go test keeps short.
long:
	go test ./mapper -count 1 -rapid.checks 500
	go test ./report -count 1 -long

FUZZTIME ?= 5m
fuzz:
	go run ./internal/tools/differ/fuzz -time $(FUZZTIME)

# go test fuzzes one target at a time, so FUZZTIME is for each.
fuzz-parsers:
	@set -e; git grep -oE '^func Fuzz[A-Za-z0-9_]+' -- '*_test.go' | while IFS=': ' read -r file _ target; do \
		echo "$$target in $$file"; \
		go test "./$$(dirname "$$file")" -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) $(FUZZFLAGS); \
	done

plant:
	go run ./internal/tools/differ/plant

bench:
	go run ./internal/tools/bench
	go test ./sim -run '^$$' -bench .

# Every check of the Verilog. SIM=verilator runs the programs with that tool.
SIM ?= icarus
rtl:
	CI=1 go test . -v -count 1 -timeout 0 -run RTLTarget -bench RTL -rtl.all -rtl.tool $(SIM)
	CI=1 CGRAMAP_OPERATOR_VECTORS=1500 go test ./arch/rtl -count 1 -timeout 0 -run OperatorsAgree

area:
	go run ./internal/tools/areafit

$(LINT):
	GOBIN="$(CURDIR)/$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)
