/* One job's part of the tree, as this daemon sees it: which of its children lead to ranks. */
#ifndef ORTED_RML_TEAM_H
#define ORTED_RML_TEAM_H

#include "orted/rml/tree.h"

#define NOT_BELOW UINT32_MAX

struct team {
    struct tree *tree;
    const struct job *job;
    struct idset children;
    uint32_t *branch_of; /* by node */
};

void team_init(struct team *team, struct tree *tree, const struct job *job);
void team_clear(struct team *team);

bool team_is_root(const struct team *team);

/* Who answers here for the rank: this daemon, one of its children, or NOT_BELOW. */
uint32_t team_branch(const struct team *team, uint32_t rank);

/* Tells the root that the job cannot go on. */
void team_fail(const struct team *team, const char *text);

#endif
