/* The parameters of Open MPI and UCX that the user or the site has set for a job.
 *
 * A variable beats their files, so a hint must know what they say. Which installation a
 * program uses cannot be told from outside, so this reads the files of all that it might use. */
#ifndef ORTED_ODLS_CHOICES_H
#define ORTED_ODLS_CHOICES_H

#include "orted/job/spec.h"

/* Each is a list of "name=value", in which a name may repeat. */
struct choices {
    struct strv variables; /* without "OMPI_MCA_" */
    struct strv files;
};

void choices_collect(const struct job_spec *spec, struct choices *choices);
void choices_clear(struct choices *choices);

#endif
