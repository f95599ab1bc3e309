# The slower tests of what is shipped: the packages, the playbook and the page.
.PHONY: test-deploy bench-report setup-deploy

setup-deploy:
	@tools/setup.sh --tests --release --deploy $(SETUP_OPTIONS)

test-deploy: setup-deploy
	+@$(REMAKE) all $(BUILD)/tests/make-fleet
	+@$(REMAKE) dist deb
	@tests/run.sh $(BUILD) tests/deploy

bench: bench-report
bench-report:
	@tools/setup.sh --tests --deploy $(SETUP_OPTIONS)
	+@$(REMAKE) all $(BUILD)/tests/make-fleet
	@tests/bench/report.sh $(BUILD)

$(BUILD)/tests/make-fleet: $(call objects,test,tests/helpers/make-fleet.c) $(HOST_LIB) $(COMMON_LIB)
	$(LINK_TEST) $(HOST_LIBS)
