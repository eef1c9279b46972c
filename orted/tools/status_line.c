#include "orted/tools/status_line.h"

#include <stdio.h>
#include <unistd.h>

#include "opal/util/text.h"
#include "orted/job/settings.h"

void status_line_show(const char *text)
{
    static bool is_shown;
    char line[72];
    if (text && !setting_flag("quiet") && isatty(STDERR_FILENO) &&
        tcgetpgrp(STDERR_FILENO) == getpgrp()) {
        fprintf(stderr, "\rprun: %s\033[K\r", text_printable(line, sizeof line, text));
        is_shown = true;
    } else if (is_shown) {
        fputs("\033[K", stderr);
        is_shown = false;
    }
}
