/* Makes a folder ready for a trace. ovni reads every stream below it, so no other may be left. */
#ifndef PLUGINS_EVENT_OVNI_FOLDER_H
#define PLUGINS_EVENT_OVNI_FOLDER_H

#include "opal/util/error.h"

/* Removes the streams of our earlier trace, and nothing else. Refuses a folder that holds another
 * program's trace, or that is in use. Returns a descriptor that reserves it, or -1. */
int ovni_folder_claim(const char *folder, struct error *err);
void ovni_folder_release(int fd);

#endif
