/* What the PMIx and PMI-1 servers call on for one job. All of it is borrowed. */
#ifndef ORTED_PMI_SERVICES_H
#define ORTED_PMI_SERVICES_H

#include "orted/coll/collectives.h"
#include "orted/coll/kin.h"
#include "orted/coll/modex.h"
#include "orted/coll/names.h"
#include "orted/iof/outflow.h"
#include "orted/odls/ranks.h"

struct services {
    const struct job *job;
    struct team team;
    struct node_facts node;
    struct ranks *ranks;
    struct outflow *outflow;
    struct collectives *collectives;
    struct modex *modex;
    struct names *names;
    struct kin kin;
};

#endif
