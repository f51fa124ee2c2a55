LINT := PATH="$(CURDIR)/.tools/lint/bin:$$PATH"
FLEETGATE := cargo run --quiet --

.PHONY: test tools lint generate bench

test: tools
	PATH="$(CURDIR)/.tools/test/bin:$$PATH" cargo test --locked -- $(TEST_FLAGS)

tools:
	scripts/install-tools test

lint: tools
	scripts/install-tools lint
	cargo fmt --check
	cargo clippy --locked --all-targets -- -D warnings
	rustfmt --check fuzz/targets/*.rs
	$(LINT) cargo deny check licenses bans sources
	$(LINT) scripts/check-advisories $(ADVISORIES)
	$(LINT) shellcheck .ci/run scripts/*
	$(LINT) ruff check benches
	$(LINT) ruff format --check benches
	$(LINT) mypy --strict benches
	$(LINT) actionlint examples/github-workflow.yaml .github/workflows/*.yaml
	PATH="$(CURDIR)/.tools/test/bin:$$PATH" helm lint charts/fleetgate

generate:
	$(FLEETGATE) explain > docs/checks.md
	$(FLEETGATE) schema > policies/policy.schema.json
	$(FLEETGATE) schema test > policies/test.schema.json
	sed 's/^\(    mode:\) deny.*/\1 warn/' policies/starter.yaml > charts/fleetgate/files/starter.yaml
	FLEETGATE_GENERATE=1 cargo test --lib the_generated
	INSTA_UPDATE=always cargo test --lib cases::

# PARTS picks some: make bench PARTS="webhook offline"
bench: tools
	scripts/install-tools bench
	cargo build --release --locked --bins --examples
	.tools/bench/bin/python benches/run.py $(PARTS)
