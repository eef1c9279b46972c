/* Times the client library and a rival in turns, and prints the line that library.py reads. */
#ifndef BENCH_SLICES_H
#define BENCH_SLICES_H

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#define SLICES 5

static inline long must(long result, const char *what)
{
    if (result < 0) {
        fprintf(stderr, "%s: %s\n", what, strerror((int)-result));
        exit(1);
    }
    return result;
}

static inline double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static inline int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static inline double median_of_slices(double *values)
{
    qsort(values, SLICES, sizeof *values, compare_doubles);
    return values[SLICES / 2];
}

static inline void compare_in_slices(double (*time_own)(void), double (*time_rival)(void),
                                     bool prints)
{
    double own[SLICES], rival[SLICES], lead[SLICES];
    time_own();
    time_rival();
    for (int i = 0; i < SLICES; i++) {
        own[i] = time_own();
        rival[i] = time_rival();
        lead[i] = rival[i] / own[i];
    }
    if (prints)
        printf("own=%g rival=%g lead=%g\n", median_of_slices(own), median_of_slices(rival),
               median_of_slices(lead));
}

#endif
