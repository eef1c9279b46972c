/* Reads stdin as fast as it comes, then prints the byte count and the host that it ran on. */
#include "rank.h"

int main(void)
{
    static char buffer[1 << 20];
    char host[64];
    size_t total = 0;
    ssize_t count;

    while ((count = read(STDIN_FILENO, buffer, sizeof(buffer))) > 0)
        total += (size_t)count;
    if (count < 0) {
        perror("drain: read");
        return 1;
    }
    rank_find_host(host, sizeof(host));
    printf("bytes=%zu host=%s\n", total, host);
    return 0;
}
