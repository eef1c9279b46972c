/* The file by which PMIx tools find the root daemon.
 *
 * It lies in the daemon's folder. Tools search the temporary folder, so a link there leads to it.
 */
#ifndef ORTED_PMI_CONTACT_H
#define ORTED_PMI_CONTACT_H

#include <sys/types.h>

/* `pid` is the one that a tool will name. A failure only keeps tools out. */
void contact_publish(const char *folder, const char *uri, const char *version, pid_t pid);

#endif
