# A thin front for CMake. `make` installs nothing; `make deps` installs what is missing.
JOBS ?= $(shell nproc)
PREFIX ?= /usr/local
FUZZ_SECONDS ?= 600
MAKEFLAGS += --no-print-directory

.PHONY: all deps demo test test-sanitized test-threads test-portable test-plain test-cluster \
        test-versions test-notebook test-aarch64 test-archive bench fuzz lint format install package \
        archive conda-package dist clean build-threads build-portable build-aarch64

CMAKE = tools/with-deps.sh cmake

# Builds under build/NAME, with more flags for CMake and for its build.
variant = $(CMAKE) -S . -B build/$(1) --log-level=NOTICE $(2) $(CMAKE_FLAGS) && \
          $(CMAKE) --build build/$(1) -j $(JOBS) $(3)

all:
	@$(CMAKE) -S . -B build --log-level=NOTICE $(CMAKE_FLAGS)
	@$(CMAKE) --build build -j $(JOBS)
	@# For clang's tools, which refuse this flag of GCC's.
	@sed 's/ -mstringop-strategy=libcall//' build/compile_commands.json >build/for_clang.json
	@mv build/for_clang.json compile_commands.json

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
	@$(call variant,sanitized,-DWEFT_SANITIZE=ON)
	@tests/run.sh build/sanitized

build-threads:
	@$(call variant,threads,-DWEFT_SANITIZE_THREADS=ON,--target probe-tests)

test-threads: deps
	@$(MAKE) build-threads
	@tests/run.sh build/threads -m threads probe

build-portable:
	@$(call variant,portable,-DWEFT_PORTABLE=ON -DCMAKE_C_FLAGS_RELWITHDEBINFO=-O1,--target probe-tests)

test-portable: deps
	@$(MAKE) build-portable
	@tests/run.sh build/portable --ignore probe/daos probe store replay/test_cases.py

build-aarch64:
	@$(call variant,aarch64,--toolchain cmake/aarch64.cmake -DCMAKE_C_FLAGS_RELWITHDEBINFO="-O1 -g1")

test-aarch64:
	@$(MAKE) deps DEPS="build test aarch64"
	@$(MAKE) all
	@$(MAKE) build-aarch64
	@tests/on-aarch64.sh tests/run.sh build/aarch64 -m abi

test-archive: deps
	@tools/archive.sh -DWEFT_TESTS=ON
	@CC=$$(echo $(CURDIR)/build/archive/conda/bin/*-gnu-gcc) tests/run.sh build/archive -m abi

# As someone builds it who has the libraries, and has not run `make deps` for the page's packages.
test-plain:
	@rm -rf build/plain && git clone -q . build/plain
	@$(MAKE) -C build/plain CMAKE_FLAGS="-DWEFT_TESTS=OFF -DCMAKE_C_FLAGS_RELWITHDEBINFO=-O0"
	@build/plain/build/bin/weft check tests/store/recordings/format-2.weft

test-cluster:
	@$(MAKE) deps DEPS="build test notebook cluster"
	@$(MAKE) all
	@tests/run.sh build -n 4 launch/cluster

test-versions:
	@$(MAKE) deps DEPS="build test versions"
	@$(MAKE) all
	@tests/run.sh build -k bin/python stacks probe/formats python

test-notebook:
	@$(MAKE) deps DEPS="build test notebook"
	@$(MAKE) all
	@TEST_PYTHON=$(CURDIR)/build/notebook/bin/python tests/run.sh build python/notebook

bench:
	@$(MAKE) deps DEPS="build test notebook"
	@$(MAKE) all
	@bench/run.sh build

fuzz:
	@$(MAKE) deps DEPS="build test fuzz"
	@$(MAKE) all
	@export CC=clang CXX=clang++; $(call variant,fuzz,-DWEFT_SANITIZE=ON -DWEFT_FUZZ=ON,--target fuzzer)
	@tests/fuzz/run.sh $(FUZZ_SECONDS)

lint:
	@$(MAKE) deps DEPS="build test notebook lint"
	@$(MAKE) all
	@tools/lint.sh

format:
	@$(MAKE) deps DEPS=lint
	@tools/lint.sh --fix

install: all
	@$(CMAKE) --install build --prefix $(PREFIX)

package:
	@$(MAKE) deps DEPS="build package"
	@$(MAKE) all
	@cd build && cpack

archive:
	@$(MAKE) deps DEPS=build
	@tools/archive.sh

conda-package: dist
	@$(MAKE) deps DEPS=recipe
	@# Its index would keep the checksum of an earlier build of the same version.
	@rm -rf build/channel
	@build/rattler-build/bin/rattler-build build -r packaging/conda -c conda-forge --output-dir build/channel

dist:
	@$(MAKE) deps DEPS=build
	@$(MAKE) all
	@tools/source-archive.sh build

clean:
	rm -rf build compile_commands.json
