#include "orted/pmi/contact.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "opal/util/files.h"
#include "orted/odls/session.h"

/* As libpmix chooses it. */
static const char *folder_of_tools(void)
{
    static const char *const variables[] = {"TMPDIR", "TEMP", "TMP"};
    for (size_t i = 0; i < ARRAY_LEN(variables); i++) {
        const char *folder = getenv(variables[i]);
        if (folder && *folder == '/')
            return folder;
    }
    return "/tmp";
}

static void add_link(const char *folder, const char *file, const char *host, pid_t pid)
{
    char *link = xasprintf("%s/pmix.%s.tool.%d", folder_of_tools(), host, pid);
    if (session_note_outside(folder, link))
        (void)!symlink(file, link);
    free(link);
}

void contact_publish(const char *folder, const char *uri, const char *version, pid_t pid)
{
    char host[HOST_NAME_MAX + 1] = "";
    char *file = path_join(folder, "contact");
    int fd = open(file, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (fd >= 0 && dprintf(fd, "%s\n%s\n", uri, version) > 0 &&
        gethostname(host, sizeof host - 1) == 0) {
        add_link(folder, file, host, pid);
        char *domain = strchr(host, '.'); /* which some versions of libpmix leave out */
        if (domain) {
            *domain = '\0';
            add_link(folder, file, host, pid);
        }
    }
    fd_close(&fd);
    free(file);
}
