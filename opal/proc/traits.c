#include "opal/proc/traits.h"

#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <unistd.h>

static bool lower_limit(int resource, struct rlimit wanted)
{
    struct rlimit old;
    return getrlimit(resource, &old) == 0 &&
           setrlimit(resource, &(struct rlimit){MIN(wanted.rlim_cur, old.rlim_max),
                                                MIN(wanted.rlim_max, old.rlim_max)}) == 0;
}

bool traits_adopt(const struct traits *traits)
{
    if (traits->death_signal &&
        (prctl(PR_SET_PDEATHSIG, traits->death_signal) < 0 || getppid() != traits->parent))
        return false;
    for (size_t i = 0; i < traits->limits.count; i++)
        if (!lower_limit(traits->limits.each[i].resource, traits->limits.each[i].value))
            return false;
    if (traits->allows_debugger)
        prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    if (traits->stops && ptrace(PTRACE_TRACEME, 0, NULL, NULL) < 0)
        return false;
    return setpgid(0, traits->group) == 0;
}
