# Rules that install the tools of the test tiers into .tools/. The Makefile includes this file.
# A program on PATH that has the pinned version is linked into .tools/bin instead of installed.

.PHONY: tools-engines tools-openstack tools-sdks

WITH_TOOLS := PATH="$$PWD/.tools/bin:$$PATH"
# One empty marker file for each finished installation. An interrupted one has none, and runs again.
DONE := .tools/done
MARK_DONE = @mkdir -p $(DONE) && touch $@

TERRAFORM := $(DONE)/conda-terraform
PULUMI := $(DONE)/pulumi $(DONE)/pulumi-language-yaml
ENGINES := $(TERRAFORM) $(DONE)/conda-opentofu $(PULUMI)
HOSTS := $(DONE)/pulumi-language-java $(DONE)/pulumi-test-host
PACKAGES := $(DONE)/node-packages $(DONE)/python-packages
SITE_TOOLS := $(DONE)/pulumi-codegen $(DONE)/conda-mdbook $(DONE)/conda-lychee
LINTERS := $(DONE)/conda-shellcheck $(DONE)/conda-ruff
# The interpreter that $(DONE)/python provides.
PYTHON := .tools/bin/python$(file <.python-version)
LAB := .tools/openstack-lab/venv/bin/python tests/openstack-lab/lab.py

unless_on_path = $(if $(shell command -v $1),,$2)

tools-engines: need-go need-java need-mvn need-micromamba \
	$(ENGINES) $(HOSTS) $(PACKAGES) $(DONE)/kotlin-program $(DONE)/google-peer $(DONE)/openstack-peer

# The lab's tests also run the example programs in TypeScript and Python.
tools-openstack: need-go need-micromamba \
	$(ENGINES) $(DONE)/pulumi-test-host $(PACKAGES) \
	$(DONE)/openstack-lab $(DONE)/openstack-peer $(DONE)/pulumi-peer-openstack

tools-sdks: need-git need-go need-java need-mvn need-micromamba \
	$(TERRAFORM) $(PULUMI) $(HOSTS) $(PACKAGES) $(DONE)/java-libraries $(SITE_TOOLS) $(LINTERS)

need-%:
	@tests/tools/require.sh $*

$(DONE)/conda-%: tests/tools/conda.txt
	tests/tools/install-conda.sh $*
	$(MARK_DONE)

$(DONE)/python: .python-version
	tests/tools/install-python.sh $(<D)
	$(MARK_DONE)

GO_MODULE := tests/tools/pulumi/go.mod tests/tools/pulumi/go.sum

$(DONE)/pulumi: $(GO_MODULE)
	tests/tools/install-pulumi.sh
	$(MARK_DONE)

$(DONE)/pulumi-language-yaml: $(GO_MODULE)
	tests/tools/install-go.sh $(@F) github.com/pulumi/pulumi-yaml/cmd/$(@F)
	$(MARK_DONE)

$(DONE)/pulumi-language-java: $(GO_MODULE)
	tests/tools/install-go.sh $(@F) github.com/pulumi/pulumi-java/pkg/cmd/$(@F)
	$(MARK_DONE)

$(DONE)/pulumi-test-host: $(GO_MODULE) $(wildcard tests/tools/pulumi/testhost/*.*)
	tests/tools/install-go.sh $(@F) ./testhost
	ln -sf $(@F) .tools/bin/pulumi-language-nodejs
	ln -sf $(@F) .tools/bin/pulumi-language-python
	ln -sf $(@F) .tools/bin/pulumi-language-go
	$(MARK_DONE)

$(DONE)/pulumi-codegen: $(GO_MODULE) $(wildcard tests/tools/pulumi/codegen/*.go)
	tests/tools/install-go.sh $(@F) ./codegen
	$(MARK_DONE)

$(DONE)/pulumi-peer-openstack: $(GO_MODULE) $(wildcard tests/tools/pulumi/peer/*.go)
	tests/tools/install-go.sh $(@F) ./peer
	$(MARK_DONE)

# Built outside the module, with the dependency versions of its own release.
$(DONE)/openstack-peer:
	GOGC=400 GOBIN="$$PWD/.tools/bin" go install -ldflags '-s -w' \
		github.com/terraform-provider-openstack/terraform-provider-openstack/v3@v3.4.0
	$(MARK_DONE)

$(DONE)/google-peer: $(DONE)/conda-terraform-provider-google
	cd .tools/bin && ln -sf ../conda/terraform-provider-google/plugins/*/*/*/*/*/* terraform-provider-google
	$(MARK_DONE)

$(DONE)/node-packages: tests/tools/node/package.json tests/tools/node/package-lock.json $(DONE)/conda-nodejs
	mkdir -p .tools/node
	cp $(filter %.json,$^) .tools/node
	export $(WITH_TOOLS) && cd .tools/node && npm ci --ignore-scripts --no-audit --no-fund --no-update-notifier
	$(MARK_DONE)

$(DONE)/python-packages: tests/tools/python/requirements.txt \
		tests/tools/python/without-dependencies.txt $(DONE)/python $(DONE)/conda-uv
	rm -rf .tools/python
	.tools/bin/uv venv --quiet --python $(PYTHON) .tools/python
	.tools/bin/uv pip sync --quiet --python .tools/python $(filter %.txt,$^)
	$(MARK_DONE)

$(DONE)/openstack-lab: $(addprefix tests/openstack-lab/,requirements.txt databases.py .python-version) \
		$(DONE)/conda-uv $(DONE)/conda-mysql-server
	@echo "Installing the OpenStack lab. The first installation takes several minutes."
	tests/tools/install-python.sh $(<D)
	rm -rf .tools/openstack-lab/venv
	.tools/bin/uv venv --quiet --python .tools/bin/python$(file <$(<D)/.python-version) .tools/openstack-lab/venv
	.tools/bin/uv pip sync --quiet --python .tools/openstack-lab/venv $<
	$(LAB) install
	$(MARK_DONE)

KOTLIN_PROGRAM := examples/programs/google-admin-cluster-kotlin
MAVEN := mvn --batch-mode --quiet -Dmaven.repo.local="$$PWD/.tools/java/repository"

# Kotlin's linter and its compiler, which denies warnings, run here and so only after a change.
$(DONE)/kotlin-program: $(KOTLIN_PROGRAM)/pom.xml $(wildcard $(KOTLIN_PROGRAM)/src/*.kt)
	rm -rf .tools/java/program && mkdir -p .tools/java && cp -R $(KOTLIN_PROGRAM) .tools/java/program
	$(MAVEN) --file .tools/java/program -Dkotlin.compiler.daemon=false \
		com.github.gantsign.maven:ktlint-maven-plugin:3.7.1:check package
	$(MARK_DONE)

$(DONE)/java-libraries: tests/tools/java/pom.xml
	rm -rf .tools/java-libraries
	$(MAVEN) --file $< -DoutputDirectory="$$PWD/.tools/java-libraries" \
		org.apache.maven.plugins:maven-dependency-plugin:3.11.0:copy-dependencies
	$(MARK_DONE)
