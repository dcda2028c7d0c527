# A thin front for CMake. `make` installs nothing; `make deps` installs what is missing.
JOBS ?= $(shell nproc)
PREFIX ?= /usr/local
MAKEFLAGS += --no-print-directory

.PHONY: all sanitized deps demo test test-sanitized bench lint format install clean

all:
	@cmake -S . -B build --log-level=NOTICE $(CMAKE_FLAGS)
	@cmake --build build -j $(JOBS)
	@ln -sf build/compile_commands.json .

sanitized:
	@cmake -S . -B build/sanitized --log-level=NOTICE -DWEFT_SANITIZE=ON $(CMAKE_FLAGS)
	@cmake --build build/sanitized -j $(JOBS)

deps:
	@tools/deps.sh $(DEPS)

demo:
	@$(MAKE) deps DEPS=build
	@$(MAKE) all
	@examples/demo.sh build

test: deps
	@$(MAKE) all
	@tests/run.sh build

test-sanitized: deps
	@$(MAKE) sanitized
	@tests/run.sh build/sanitized

bench: deps
	@$(MAKE) all
	@bench/run.sh build

lint:
	@$(MAKE) deps DEPS="build test lint"
	@$(MAKE) all
	@tools/lint.sh

format:
	@$(MAKE) deps DEPS=lint
	@tools/lint.sh --fix

install: all
	@cmake --install build --prefix $(PREFIX)

clean:
	rm -rf build compile_commands.json
