/* Reports for duty, then does nothing until SIGUSR1 tells it to exit with success. */
#include <signal.h>

#include "rank.h"

int main(void)
{
    sigset_t release;
    int received;

    sigemptyset(&release);
    sigaddset(&release, SIGUSR1);
    sigprocmask(SIG_BLOCK, &release, NULL);
    rank_report(rank_from_environment(), 0, 0);
    return sigwait(&release, &received);
}
