/* What ortectl prints: what a DVM has said of itself, and the settings. */
#ifndef ORTED_TOOLS_CENSUS_H
#define ORTED_TOOLS_CENSUS_H

#include "orted/proto/message.h"

void census_print_status(const struct msg_census *census, const char *name, pid_t pid,
                         bool as_json);
void census_print_jobs(const struct msg_census *census, bool as_json);
void census_print_settings(bool as_json);

#endif
