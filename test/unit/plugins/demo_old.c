/* A plugin for mca_test, built against an earlier interface of its framework. */
#include "opal/mca/component.h"

const struct component demo_old_component = {"old", 1, 0, NULL};
