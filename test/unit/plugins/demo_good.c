/* A plugin for mca_test. */
#include "opal/mca/component.h"

static bool probe(void)
{
    return true;
}

const struct component demo_good_component = {"good", 2, 42, probe};
