/* lines COUNT WIDTH
 * Writes COUNT lines of WIDTH bytes, made of this rank's letter. As with stdio, the writes do not
 * end where the lines do, so keeping lines whole is left to the launcher. */
#include "rank.h"

enum { BLOCK = 65536, MAX_WIDTH = 4096 };

int main(int argc, char **argv)
{
    static char text[BLOCK + MAX_WIDTH];
    size_t width = argc == 3 ? strtoul(argv[2], NULL, 10) : 0;

    if (width == 0 || width > MAX_WIDTH) {
        fputs("usage: lines COUNT WIDTH\n", stderr);
        return 2;
    }
    memset(text, 'A' + rank_from_environment() % 26, sizeof(text));
    for (size_t i = width - 1; i < sizeof(text); i += width)
        text[i] = '\n';

    size_t total = strtoul(argv[1], NULL, 10) * width;
    for (size_t done = 0; done < total;) {
        size_t left = total - done;
        ssize_t written = write(STDOUT_FILENO, text + done % width, left < BLOCK ? left : BLOCK);
        if (written < 0) {
            perror("lines: write");
            return 1;
        }
        done += (size_t)written;
    }
    return 0;
}
