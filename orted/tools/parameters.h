/* MCA parameters, from options and from files. Those of a launcher become settings, and those of a
 * library become variables of the ranks. */
#ifndef ORTED_TOOLS_PARAMETERS_H
#define ORTED_TOOLS_PARAMETERS_H

#include "orted/tools/parser.h"

/* --mca, --prtemca, --pmixmca and --tune. */
option_fn parameter_of_open_mpi, parameter_of_prrte, parameter_of_pmix, parameters_from_files;

/* For an option that stands for the launcher's parameter in its `text`. */
option_fn parameter_by_option;

/* Takes the launcher's parameters from the user's two mca-params.conf files. They belong to other
 * programs, so a fault in one is only a note. */
void parameters_read_home(struct parser *parser);

#endif
