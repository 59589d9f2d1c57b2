# docs/development.md describes these targets.

# The packages that use no network, disk or clock. Their tests also run as WebAssembly.
PURE := ./payload/... ./pipeline/... ./problem/... ./signature/... ./stomp/frame ./stomp/session \
	$(addprefix ./internal/,cloudevent contract doctor gate redact report retry)

# With one setting, all builds share their work.
export CGO_ENABLED = 0

TESTFLAGS ?=
ifdef RACE
test: CGO_ENABLED = 1
# SQLite is C translated to Go, each connection with memory of its own. Watching it would only cost time.
TESTFLAGS += -race -gcflags=github.com/ncruces/go-sqlite3-wasm/...=-race=false
# These SDKs are huge, and tests call one function of each.
TESTFLAGS += $(foreach sdk,stripe/stripe-go google/go-github,-gcflags='github.com/$(sdk)/...=-race=false -N -l -dwarf=false')
endif

tool = "$$(go -C "$(CURDIR)/tools" tool -n $(1))"
LINTER ?= $(call tool,golangci-lint)

.PHONY: build test test-deps test-wasm test-quickstart fmt-check vet lint tidy tidy-check api api-check cross dist doctor-page bench profile

build:
	go build -o bin/ ./cmd/hooklab

test: test-deps
	failed=0; for module in . test; do go -C $$module test -tags services -vet=off -count=1 $(TESTFLAGS) ./... || failed=1; done; exit $$failed

test-deps:
	@scripts/install-test-deps

# Go's Wasm runtime has room for only a small environment. -short draws fewer cases in a slow property test.
test-wasm: test-deps
	GOOS=js GOARCH=wasm go test -short -vet=off -count=1 -exec "env -i 'PATH=$$PATH' '$$(go env GOROOT)/lib/wasm/go_js_wasm_exec'" $(PURE)
	wazero=$(call tool,wazero) && PATH="$${wazero%/*}:$$PATH" GOWASIRUNTIME=wazero \
		GOOS=wasip1 GOARCH=wasm go test -short -vet=off -count=1 -exec "'$$(go env GOROOT)/lib/wasm/go_wasip1_wasm_exec'" $(PURE)

test-quickstart:
	scripts/test-quickstart

fmt-check:
	@diff=$$(gofmt -d . 2>&1); [ -z "$$diff" ] || { echo "$$diff"; exit 1; }

vet:
	go vet -tags services ./...
	go -C test vet -tags services ./...

lint:
	$(LINTER) run ./...
	cd test && $(LINTER) run ./...

tidy:
	for module in . test tools; do go -C $$module mod tidy || exit; done

tidy-check:
	for module in . test tools; do go -C $$module mod tidy -diff || exit; done

api:
	$(call tool,listapi) > tools/listapi/api.txt

api-check:
	@$(call tool,listapi) | diff -u tools/listapi/api.txt - || { echo "The public API changed. If you mean it, run: make api"; exit 1; }

# Nothing runs what is built for the others, so it need not be optimised.
cross:
	go build ./...
	GOOS=darwin GOARCH=arm64 go build -gcflags='all=-N -l -dwarf=false' ./...
	GOOS=windows GOARCH=amd64 go build -gcflags='all=-N -l -dwarf=false' ./...

dist:
	scripts/dist

doctor-page:
	go run ./internal/doctor/mkpage dist/doctor.html

bench:
	go run ./bench $(ARGS)

profile:
	rm -f bin/profiled-*.pprof
	go build -o bin/ ./bench/profiled
	go run ./bench -binary bin/profiled $(ARGS)
	go tool pprof -top -cum -nodecount 60 bin/profiled-*.pprof
