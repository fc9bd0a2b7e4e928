PYTHON ?= python3
VENV ?= .venv
WINDOWS ?= build/windows
# The last Python among the classifiers of pyproject.toml.
NEWEST := $(shell sed -n 's/.*Python :: \(3\.[0-9]*\)".*/\1/p' pyproject.toml | tail -n 1)
BIN := $(abspath $(VENV))/bin
NPM_INSTALL := npm install --no-package-lock --no-audit --no-fund --ignore-scripts --silent
# Each target of tests/fuzz.py, with its number of runs in `fuzz-briefly`.
FUZZED := sections:400 stamps:2000 imports:400 transcripts:5000 merging:200

.PHONY: demo test test-newest test-external test-windows lint check-wheels bench fuzz fuzz-briefly

demo: $(VENV)/.base  ## Show the main job on a copy of fixtures/shop, in a throwaway home
	@PATH="$(BIN):$$PATH" sh docs/demo.sh

test: $(VENV)/.test  ## Tests that need only Python and git
	"$(BIN)/pytest" -q -n auto --ignore tests/external

test-newest: build/python$(NEWEST)/bin/python  ## The same on the newest Python that we claim
	$(MAKE) test PYTHON="$(abspath $<)" VENV=build/venv$(NEWEST)

test-external: $(VENV)/.test $(VENV)/.semantic tests/rigs/node_modules build/hosts/.installed build/git build/firefox  ## Tests that drive other programs
	"$(BIN)/pytest" -q -n auto tests/external

test-windows:  ## Tests that need neither git nor POSIX, with a Windows Python under Wine
	.ci/set-up-wine "$(WINDOWS)"
	.ci/wine-python "$(WINDOWS)" -m pytest -q -n auto --ignore tests/external

lint: $(VENV)/.lint
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"
	"$(BIN)/mypy" --platform win32
	"$(BIN)/mypy" --platform darwin
	"$(BIN)/lint-imports" --no-logo
	"$(BIN)/python" .ci/check_imports.py

check-wheels: build/uv/bin/uv  ## Does each install need no compiler, on each platform and Python?
	$(PYTHON) .ci/check_wheels.py $<

bench: $(VENV)/.test $(VENV)/.semantic benchmarks/node_modules  ## ONLY=word picks some of the benchmarks
	"$(BIN)/python" -m benchmarks $(ONLY)

fuzz: $(VENV)/.fuzz  ## SECONDS for each parser
	for target in $(FUZZED); do \
	  "$(BIN)/python" -m tests.fuzz $${target%:*} -max_total_time=$(or $(SECONDS),180) || exit; done

fuzz-briefly: $(VENV)/.fuzz  ## A few seconds for each parser, with the same inputs every time
	for target in $(FUZZED); do \
	  "$(BIN)/python" -m tests.fuzz $${target%:*} -runs=$${target#*:} \
	    --blind -timeout=120 -verbosity=0 || exit; done

$(VENV)/.base: pyproject.toml
	$(PYTHON) -m venv "$(VENV)"
	"$(BIN)/pip" install -q -e .
	@touch $@

$(VENV)/.test $(VENV)/.semantic $(VENV)/.lint $(VENV)/.fuzz: $(VENV)/.%: $(VENV)/.base
	"$(BIN)/pip" install -q -e ".[$*]"
	@touch $@

%/node_modules: %/package.json
	cd $* && $(NPM_INSTALL)
	@touch $@

build/uv/bin/uv:
	$(PYTHON) -m venv build/uv
	build/uv/bin/pip install -q 'uv>=0.14'

build/python$(NEWEST)/bin/python:
	micromamba create -y -q -p "$(abspath build/python$(NEWEST))" --override-channels -c conda-forge python=$(NEWEST)

# Qwen Code needs Node 22. Two of the agents put their program in place with an install script.
# Only a recent git has hooks that its config defines.
build/git:
	micromamba create -y -q -p "$(abspath $@)" --override-channels -c conda-forge 'git>=2.54'

build/firefox:
	micromamba create -y -q -p "$(abspath $@)" --override-channels -c conda-forge firefox geckodriver

build/hosts/.installed: tests/rigs/hosts/package.json
	mkdir -p $(@D) && cp $< $(@D)
	PATH="$(abspath $(@D))/node/bin:$$PATH" node -e 'process.exit(+(parseInt(process.versions.node) < 22))' \
	  || micromamba create -y -q -p "$(abspath $(@D))/node" --override-channels -c conda-forge nodejs=22
	cd $(@D) && $(NPM_INSTALL) && npm rebuild --silent @anthropic-ai/claude-code opencode-ai
	@touch $@
