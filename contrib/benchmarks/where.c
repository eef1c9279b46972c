/* Reports where this rank runs, with no help from MPI or PMIx. */
#include "rank.h"

int main(void)
{
    rank_report(rank_from_environment(), 0, 0);
    return 0;
}
