# Passthrough with emulated devices. Included by tests/tests.mk.
.PHONY: test-vfio

test-vfio:
	@tools/setup.sh --tests --lab
	+@$(REMAKE) all $(BUILD)/tests/large-bars
	@tests/run.sh $(BUILD) tests/vfio/large-bars.bats tests/vfio/lab.sh

$(BUILD)/tests/large-bars: $(call objects,test,tests/helpers/large-bars.c) $(HOST_LIB) $(COMMON_LIB)
	$(LINK_TEST) $(HOST_LIBS)
