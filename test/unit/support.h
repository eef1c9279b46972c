/* What many unit tests need: cmocka, seeded numbers, a scratch folder and a bounded loop. */
#ifndef TEST_UNIT_SUPPORT_H
#define TEST_UNIT_SUPPORT_H

#include <errno.h>
#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#include "opal/event/loop.h"
#include "opal/util/error.h"
#include "opal/util/files.h"
#include "opal/util/strv.h"

static inline unsigned below(unsigned *seed, size_t limit)
{
    return (unsigned)((size_t)rand_r(seed) % limit);
}

/* The caller frees them. */
static inline uint8_t *random_bytes(unsigned *seed, size_t size)
{
    uint8_t *data = xmalloc(size);
    for (size_t i = 0; i < size; i++)
        data[i] = (uint8_t)below(seed, 256);
    return data;
}

static inline void assert_contains(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("\"%s\" does not hold \"%s\"", text, part);
}

/* Compares `text`, and frees it. */
static inline void assert_owned_text(char *text, const char *expected)
{
    assert_non_null(text);
    assert_string_equal(text, expected);
    free(text);
}

/* Compares the items, joined with '|', and clears the list. */
static inline void assert_items(struct strv *list, const char *expected)
{
    assert_owned_text(strv_join(list, "|"), expected);
    strv_clear(list);
}

/* As a set-up and a tear-down, these run a test in an empty folder. `*state` is its path. */
static inline int enter_scratch_folder(void **state)
{
    char folder[] = P_tmpdir "/orted_test.XXXXXX";
    if (!mkdtemp(folder) || chdir(folder) < 0)
        return -1;
    *state = must_have(getcwd(NULL, 0));
    return 0;
}

static inline int remove_scratch_folder(void **state)
{
    folder_remove(AT_FDCWD, *state);
    free(*state);
    return chdir("/");
}

#define scratch_test(test) \
    cmocka_unit_test_setup_teardown(test, enter_scratch_folder, remove_scratch_folder)

static inline void write_bytes(const char *path, const void *data, size_t size, mode_t mode)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode);
    assert_true(fd >= 0 && fd_write_all(fd, data, size));
    close(fd);
}

static inline void write_file(const char *path, const char *text)
{
    write_bytes(path, text, strlen(text), 0600);
}

static inline void stop_the_loop(void *arg)
{
    loop_stop();
}

/* With 0, serves what is ready now. */
static inline void run_loop_for(double seconds)
{
    struct watch *timer = watch_timer(stop_the_loop, NULL);
    watch_after(timer, seconds);
    loop_run();
    watch_destroy(timer);
}

/* The deadline is only reached by a test that fails. */
#define RUN_LOOP_UNTIL(condition)                                           \
    for (double give_up = loop_now() + 10; !(condition); run_loop_for(0)) { \
        if (loop_now() > give_up)                                           \
            fail_msg("it never came true that %s", #condition);             \
    }

#endif
