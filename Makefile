SHELL := bash
ACTIVATE := . build/activate &&
INPUT ?= $(or $(wildcard /dev/video0),--demo)
# Set up again when another ROS, or none, is sourced.
READY := build/ready-$(or $(ROS_DISTRO),wheels)
# Tests train on it, and they have no network.
BACKBONE := mobilenetv3_small_100.lamb_in1k

.PHONY: run test setup clean

run: setup
	$(ACTIVATE) rtbene fetch-models $(filter --demo,$(INPUT))
	$(ACTIVATE) scripts/isolated rtbene run $(INPUT) --video build/annotated.mp4

# ROS brings pytest plugins that break newer versions of pytest, and none is needed.
test: export PYTEST_DISABLE_PLUGIN_AUTOLOAD := 1
test: setup
	$(ACTIVATE) python -m pip install --quiet --requirement requirements/test.txt
	$(ACTIVATE) python -m pip install --quiet --no-deps 'face-alignment>=1.5'
	$(ACTIVATE) rtbene fetch-models --demo
	$(ACTIVATE) python -c 'import timm; timm.create_model("$(BACKBONE)", pretrained=True)'
	$(ACTIVATE) scripts/isolated python -m pytest

setup: $(READY)

$(READY): CMakeLists.txt package.xml pyproject.toml requirements/ros-wheels.txt \
		$(wildcard cmake/* msg/* srv/* scripts/* test/standins/*/msg/*)
	rm -f build/ready-*
	scripts/setup
	touch $@

clean:
	rm -rf build
