# Everything that a target needs beyond the prerequisites in tests/tools/require.sh goes into .tools/.

.PHONY: demo demo-terraform demo-pulumi build-debug build tools bench dist docs sdks schemas
.PHONY: test test-engines test-openstack test-sdks test-all test-proxmox
# Prerequisites run in the order written, so that a missing one stops a run at once.
.NOTPARALLEL:
.DEFAULT_GOAL := demo

# Terraform would otherwise ask for its newest version and keep the answer in ~/.terraform.d.
export CHECKPOINT_DISABLE := 1

include tests/tools/tools.mk

# `TESTS=NAME` runs only the tests whose names contain NAME.
run_tier = IRONBRIDGE_TIER=$1 cargo test --workspace --locked --no-fail-fast --test laws --test suite -- $(TESTS)
run_demo = PATH="$$PWD/target/debug:$$PATH:$$PWD/.tools/bin" examples/demo/run.sh $1

## Applies and destroys objects in the sandbox with both engines. Those on PATH are used as they are.
demo: need-cargo need-cc $(call unless_on_path,terraform,need-micromamba) $(call unless_on_path,pulumi,need-go) \
		demo-terraform demo-pulumi

demo-terraform: $(call unless_on_path,terraform,$(TERRAFORM)) build-debug
	$(call run_demo,terraform)

demo-pulumi: $(call unless_on_path,pulumi,$(PULUMI)) build-debug
	$(call run_demo,pulumi)

build-debug: need-cargo need-cc
	cargo build --workspace --locked

## rustfmt, clippy and every test that needs only Rust and a C compiler.
test: need-cargo need-cc need-rustfmt need-clippy
	cargo fmt --all --check
	cargo clippy --workspace --all-targets --locked -- --deny warnings
	cargo test --workspace --locked -- $(TESTS)

## The real engines, the CLI, the comparisons with upstream, and faults.
test-engines: need-cargo need-cc tools-engines
	$(call run_tier,engines)

## The tests on the OpenStack lab, which runs for the duration of this target.
test-openstack: need-cargo need-cc tools-openstack
	cargo test --workspace --locked --test laws --test suite --no-run
	$(WITH_TOOLS) $(LAB) run env $(call run_tier,openstack)

## The SDKs, the site, and the linters and type checkers of the other languages.
test-sdks: need-cargo need-cc need-git need-chromium tools-sdks
	$(WITH_TOOLS) tests/tools/lint.sh
	$(call run_tier,sdks)

## The four tiers above, with every sampled suite run in full.
test-all: export IRONBRIDGE_TEST_ALL := 1
test-all: test test-engines test-openstack test-sdks

## The life-cycle cases on the Proxmox VE that IRONBRIDGE_PROXMOX_ENDPOINT names. See docs/testing.md.
test-proxmox: need-cargo need-cc
	IRONBRIDGE_TIER=proxmox cargo test --workspace --locked --test suite -- --test-threads 1 $(TESTS)

## target/release/ironbridge.
build: need-cargo need-cc
	cargo build --release --locked --package ironbridge

## The tools of every tier: the pinned engines and language hosts are in .tools/bin.
tools: tools-engines tools-openstack tools-sdks

## The benchmark. `BENCH="proxmox --rounds 3"` takes only the measurements with that text in their name.
bench: need-git build tools-openstack $(DONE)/google-peer build-debug
	IRONBRIDGE_BIN=target/release/ironbridge $(LAB) run target/debug/ironbridge-bench $(BENCH)

## Release archives for this platform, in target/dist.
dist: build $(DONE)/python
	rm -rf target/dist
	$(PYTHON) tests/tools/dist.py target/release/ironbridge target/dist

## The docs site, in target/site.
docs: need-go need-micromamba $(SITE_TOOLS) build-debug
	target/debug/ironbridge-docs target/site

## The Pulumi SDKs for TypeScript, Python, Go and Java, in target/sdks.
sdks: need-go $(DONE)/pulumi-codegen
	for schema in schemas/pulumi/*.json; do .tools/bin/pulumi-codegen sdks $$schema target/sdks || exit; done

## Rewrites schemas/.
schemas: need-cargo need-cc tools-sdks
	IRONBRIDGE_BLESS=1 IRONBRIDGE_TIER=base,sdks cargo test --workspace --locked --test suite -- schemas::is_current
