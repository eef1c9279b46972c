#include <sys/stat.h>
#include <sys/wait.h>

#include "opal/util/textfile.h"
#include "test/unit/support.h"

static bool collect_line(void *arg, char *line, struct error *err)
{
    strv_add(arg, line);
    return strcmp(line, "bad") != 0 || error_set(err, "that is bad");
}

static void lines_lose_their_mark_ends_and_comments(void **state)
{
    struct strv lines = {0};
    write_file("f", "\xef\xbb\xbf one \r\n\n# note\rtwo # note\na#b\t#c\n\tlast");
    assert_true(textfile_read("f", collect_line, &lines, NULL));
    assert_items(&lines, "one|two|a#b|last");
}

static void the_first_bad_line_is_named_and_ends_the_reading(void **state)
{
    struct strv lines = {0};
    struct error err;
    write_file("f", "a\r\n\r# note\nbad\nb\n");
    assert_false(textfile_read("f", collect_line, &lines, &err));
    assert_string_equal(err.text, "f:4: that is bad");
    assert_items(&lines, "a|bad");
}

static void a_line_may_be_longer_than_one_read(void **state)
{
    for (int length = 32767; length <= 32769; length++) {
        struct strv lines = {0};
        char *line = xasprintf("%0*d", length, 7);
        write_file("f", line);
        assert_true(textfile_read("f", collect_line, &lines, NULL));
        assert_items(&lines, line);
        free(line);
    }
}

static void what_is_not_a_text_file_is_refused_whole(void **state)
{
    const char *const cases[][2] = {{"utf16", "utf16 is not plain text"},
                                    {"missing", "cannot read missing: No such file"},
                                    {".", "cannot read .: Is a directory"}};
    write_bytes("utf16", "a\nb\0", 4, 0600);
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        struct strv lines = {0};
        struct error err;
        assert_false(textfile_read(cases[i][0], collect_line, &lines, &err));
        assert_contains(err.text, cases[i][1]);
        assert_int_equal(lines.count, 0);
    }
}

static bool exists(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

static void only_a_relative_path_is_joined(void **state)
{
    assert_owned_text(path_join("/a", "b/c"), "/a/b/c");
    assert_owned_text(path_join("/a", "/b"), "/b");
}

static void a_program_is_found_beside_itself(void **state)
{
    char *self = path_of_self();
    assert_int_equal(access(self, X_OK), 0);
    assert_owned_text(path_beside_self(strrchr(self, '/') + 1), self);
    free(self);
}

static void a_folder_is_made_with_its_parents(void **state)
{
    struct stat status;
    assert_true(folder_make("a/b/c/", 0700));
    assert_true(folder_make("a/b/c", 0700));
    assert_int_equal(stat("a/b/c", &status), 0);
    assert_int_equal(status.st_mode & (S_IFMT | 0777), S_IFDIR | 0700);
}

static void a_file_in_the_way_is_no_folder(void **state)
{
    write_file("f", "");
    assert_false(folder_make("f/a", 0700));
    assert_int_equal(errno, ENOTDIR);
    assert_false(folder_make("f", 0700));
    assert_int_equal(errno, ENOTDIR);
}

static void removal_follows_no_link(void **state)
{
    struct stat status;
    assert_true(folder_make("doomed/a/b", 0700) && folder_make("kept", 0700));
    write_file("doomed/a/b/.hidden", "");
    write_file("kept/file", "");
    assert_int_equal(chmod("kept", 0750), 0);
    assert_int_equal(symlink("../../kept", "doomed/a/to-folder"), 0);
    assert_int_equal(symlink("../kept/file", "doomed/to-file"), 0);
    assert_int_equal(symlink("nowhere", "doomed/dangling"), 0);
    assert_int_equal(symlink("kept", "link"), 0);
    folder_remove(AT_FDCWD, "doomed");
    folder_remove(AT_FDCWD, "link");
    assert_false(exists("doomed"));
    assert_true(exists("kept/file"));
    assert_int_equal(stat("kept", &status), 0);
    assert_int_equal(status.st_mode & 0777, 0750);
}

static bool locked_folder_is_removed(mode_t mode)
{
    bool made = folder_make("doomed/locked/inner", 0700) && chmod("doomed/locked", mode) == 0;
    folder_remove(AT_FDCWD, "doomed");
    return made && !exists("doomed");
}

/* Modes do not stop root, so root runs this as nobody. */
static void removal_opens_folders_that_their_owner_locked(void **state)
{
    assert_int_equal(chmod(".", 0777), 0);
    pid_t pid = fork();
    if (pid == 0) {
        if (geteuid() == 0 && setuid(65534) < 0)
            _exit(77);
        _exit(!locked_folder_is_removed(0500) || !locked_folder_is_removed(0));
    }
    int status;
    assert_int_equal(waitpid(pid, &status, 0), pid);
    if (WEXITSTATUS(status) == 77)
        skip();
    assert_int_equal(status, 0);
}

static void writing_waits_for_a_full_non_blocking_pipe(void **state)
{
    const size_t size = 1000000;
    char *data = xcalloc(size, 1);
    FILE *counter = must_have(popen("test $(wc -c) -eq 1000000", "w"));
    fcntl(fileno(counter), F_SETFL, O_NONBLOCK);
    assert_true(fd_write_all(fileno(counter), data, size));
    assert_int_equal(pclose(counter), 0);
    assert_false(fd_write_all(-1, data, 1));
    assert_int_equal(errno, EBADF);
    free(data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(lines_lose_their_mark_ends_and_comments),
        scratch_test(the_first_bad_line_is_named_and_ends_the_reading),
        scratch_test(a_line_may_be_longer_than_one_read),
        scratch_test(what_is_not_a_text_file_is_refused_whole),
        cmocka_unit_test(only_a_relative_path_is_joined),
        cmocka_unit_test(a_program_is_found_beside_itself),
        scratch_test(a_folder_is_made_with_its_parents),
        scratch_test(a_file_in_the_way_is_no_folder),
        scratch_test(removal_follows_no_link),
        scratch_test(removal_opens_folders_that_their_owner_locked),
        cmocka_unit_test(writing_waits_for_a_full_non_blocking_pipe),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
