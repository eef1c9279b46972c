#include <link.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "opal/proc/linkage.h"
#include "opal/proc/reap.h"
#include "opal/proc/spawn.h"
#include "opal/util/text.h"
#include "test/unit/support.h"

/* Runs a script in sh, and returns its pid. */
static pid_t start(struct spawn spawn, const char *script)
{
    char *argv[] = {(char[]){"sh"}, (char[]){"-c"}, xstrdup(script), NULL};
    enum spawn_step step;
    spawn.path = "/bin/sh";
    spawn.argv = argv;
    spawn.env = spawn.env ? spawn.env : environ;
    pid_t pid = spawn_process(&spawn, &step);
    free(argv[2]);
    assert_true(pid > 0);
    return pid;
}

static int wait_for(pid_t pid)
{
    int status;
    assert_int_equal(waitpid(pid, &status, 0), pid);
    return status;
}

static int create(const char *path)
{
    int fd = open(path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    assert_true(fd >= 0);
    return fd;
}

/* Also closes the file. */
static void assert_holds(int fd, const char *expected)
{
    char text[256] = "";
    assert_true(pread(fd, text, sizeof text - 1, 0) >= 0);
    assert_string_equal(text, expected);
    close(fd);
}

static void a_child_has_exactly_the_descriptors_it_was_given(void **state)
{
    const char *script = "for n in 0 1 2 3 4 5 6 7 8 9 40; do "
                         "if [ -e /proc/$$/fd/$n ]; then printf '%s ' $n; fi; done";
    int strays[8];
    for (size_t i = 0; i < ARRAY_LEN(strays); i++)
        strays[i] = fcntl(STDERR_FILENO, F_DUPFD, i ? 3 : 40);
    for (int extra = 0; extra < 2; extra++) {
        int out = create("out");
        struct spawn spawn = {.fds = {out, out, out, extra ? out : -1}};
        assert_int_equal(wait_for(start(spawn, script)), 0);
        assert_holds(out, extra ? "0 1 2 6 " : "0 1 2 ");
    }
    for (size_t i = 0; i < ARRAY_LEN(strays); i++)
        close(strays[i]);
}

static void a_descriptor_may_come_from_the_number_that_another_goes_to(void **state)
{
    int a = create("a"), b = create("b"), saved = dup(STDIN_FILENO);
    assert_int_equal(dup2(b, STDIN_FILENO), STDIN_FILENO);
    struct spawn spawn = {.fds = {a, a, STDIN_FILENO, STDIN_FILENO}};
    int status = wait_for(start(spawn, "printf out; printf err >&2; printf extra >&6"));
    dup2(saved, STDIN_FILENO);
    close(saved);
    assert_int_equal(status, 0);
    assert_holds(a, "out");
    assert_holds(b, "errextra");
}

/* Not through sh, which may unblock signals itself. */
static void a_child_has_no_signal_blocked(void **state)
{
    char *argv[] = {(char[]){"sleep"}, (char[]){"5"}, NULL};
    char *path = spawn_find_program("sleep", getenv("PATH"), "/");
    struct spawn spawn = {.path = path, .argv = argv, .env = environ, .fds = {2, 2, 2, -1}};
    enum spawn_step step;
    sigset_t all, old;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &old);
    pid_t pid = spawn_process(&spawn, &step);
    sigprocmask(SIG_SETMASK, &old, NULL);
    assert_true(pid > 0);
    assert_int_equal(getpgid(pid), pid);
    kill(pid, SIGUSR1);
    assert_string_equal(status_describe(wait_for(pid)).text, "was killed by SIGUSR1");
    free(path);
}

static void a_child_gets_its_folder_umask_and_environment(void **state)
{
    int out = create("out");
    char *env[] = {(char[]){"WORD=given"}, NULL};
    struct spawn spawn = {
        .env = env, .fds = {out, out, out, -1}, .folder = "/", .umask = &(mode_t){027}};
    assert_int_equal(wait_for(start(spawn, "pwd; umask; echo $WORD")), 0);
    assert_holds(out, "/\n0027\ngiven\n");
}

static void assert_fails(struct spawn spawn, enum spawn_step step, int cause)
{
    enum spawn_step failed;
    spawn.argv = spawn.env = (char *[]){(char[]){"a"}, NULL};
    assert_int_equal(spawn_process(&spawn, &failed), -1);
    assert_int_equal(errno, cause);
    assert_int_equal(failed, step);
    assert_int_equal(waitpid(-1, NULL, WNOHANG), -1); /* no zombie is left */
}

static void a_failed_start_names_its_step_and_cause(void **state)
{
    cpu_set_t none;
    CPU_ZERO(&none);
    write_file("plain", "");
    struct spawn spawn = {.path = "missing", .fds = {2, 2, 2, -1}};
    assert_fails(spawn, SPAWN_EXECUTE, ENOENT);
    spawn.path = "plain";
    assert_fails(spawn, SPAWN_EXECUTE, EACCES);
    spawn.folder = "plain";
    assert_fails(spawn, SPAWN_ENTER_FOLDER, ENOTDIR);
    spawn.cpus = &none;
    spawn.cpus_size = sizeof none;
    assert_fails(spawn, SPAWN_SET_UP, EINVAL);
    spawn.fds[1] = 999;
    assert_fails(spawn, SPAWN_SET_UP, EBADF);
}

static void assert_found(const char *folder, const char *name, const char *path, const char *file)
{
    char *expected = path_join(folder, file);
    assert_owned_text(spawn_find_program(name, path, folder), expected);
    free(expected);
}

static void assert_not_found(const char *folder, const char *name, const char *path, int cause)
{
    assert_null(spawn_find_program(name, path, folder));
    assert_int_equal(errno, cause);
}

static void the_first_file_on_the_path_that_can_run_is_found(void **state)
{
    assert_true(folder_make("folder/p", 0700) && folder_make("plain", 0700));
    assert_true(folder_make("one", 0700) && folder_make("two", 0700));
    write_file("plain/p", "");
    write_bytes("one/p", "", 0, 0700);
    write_bytes("two/p", "", 0, 0700);
    assert_int_equal(chdir("/"), 0);
    assert_found(*state, "p", "missing:folder:plain:one:two", "one/p");
    assert_found(*state, "two/p", "one", "two/p");
    assert_not_found(*state, "p", "missing:folder:one/p", ENOENT);
    assert_not_found(*state, "p", "plain:missing", EACCES);
    assert_not_found(*state, "plain/p", "one", EACCES);
    assert_not_found(*state, "folder/p", "one", EISDIR);
    assert_not_found(*state, "", "one", ENOENT);
    assert_owned_text(spawn_find_program("/bin/sh", "one", *state), "/bin/sh");
}

static void a_real_program_names_its_libraries(void **state)
{
    struct linkage linkage;
    linkage_read("/proc/self/exe", &linkage);
    assert_true(linkage_has(&linkage, "libc.so"));
    assert_false(linkage_has(&linkage, "libmpi"));
    linkage_clear(&linkage);
}

#define LOAD_ADDRESS 0x400000

static const struct tiny_elf {
    ElfW(Ehdr) header;
    ElfW(Phdr) segments[2];
    ElfW(Dyn) dynamic[4];
    char strings[48];
} elf = {
    {.e_ident = ELFMAG,
     .e_phoff = offsetof(struct tiny_elf, segments),
     .e_phentsize = sizeof(ElfW(Phdr)),
     .e_phnum = 2},
    {{.p_type = PT_LOAD, .p_vaddr = LOAD_ADDRESS, .p_filesz = sizeof elf},
     {.p_type = PT_DYNAMIC, .p_offset = offsetof(struct tiny_elf, dynamic)}},
    {{DT_NEEDED, {0}},
     {DT_RUNPATH, {sizeof "libmpi.so"}},
     {DT_STRTAB, {LOAD_ADDRESS + offsetof(struct tiny_elf, strings)}}},
    "libmpi.so\0/opt:$ORIGIN/lib:${ORIGIN}",
};

static void the_origin_is_the_folder_of_the_real_file(void **state)
{
    struct linkage linkage;
    char *folders = xasprintf("/opt|%s/bin/lib|%s/bin", (char *)*state, (char *)*state);
    assert_true(folder_make("bin", 0700));
    write_bytes("bin/program", &elf, sizeof elf, 0600);
    assert_int_equal(symlink("bin/program", "link"), 0);
    linkage_read("link", &linkage);
    assert_items(&linkage.libraries, "libmpi.so");
    assert_items(&linkage.folders, folders);
    free(folders);
}

static void a_truncated_program_names_only_what_is_left_of_it(void **state)
{
    write_bytes("program", &elf, sizeof elf, 0600);
    for (size_t size = sizeof elf; size-- > 0;) {
        struct linkage linkage;
        assert_int_equal(truncate("program", (off_t)size), 0);
        linkage_read("program", &linkage);
        assert_int_equal(linkage.libraries.count, size > offsetof(struct tiny_elf, strings));
        assert_true(!linkage.libraries.count ||
                    text_starts_with("libmpi.so", linkage.libraries.items[0]));
        linkage_clear(&linkage);
    }
}

static void other_files_name_nothing_and_do_not_block(void **state)
{
    const char *const paths[] = {"script", "fifo", "missing", ".", "crowded"};
    struct tiny_elf crowded = elf;
    crowded.header.e_phnum = UINT16_MAX;
    write_bytes("crowded", &crowded, sizeof crowded, 0600);
    write_file("script", "#!/bin/sh\n");
    assert_int_equal(mkfifo("fifo", 0600), 0);
    for (size_t i = 0; i < ARRAY_LEN(paths); i++) {
        struct linkage linkage;
        linkage_read(paths[i], &linkage);
        assert_int_equal(linkage.libraries.count + linkage.folders.count, 0);
    }
}

static void keep_status(void *arg, int status)
{
    *(int *)arg = status;
}

static void a_watched_child_is_reported_and_a_forgotten_one_only_collected(void **state)
{
    const char *const scripts[] = {"exit 3", "kill -KILL $$", "exit 4"};
    int statuses[] = {-1, -1, -1};
    pid_t pid = 0;
    for (size_t i = 0; i < ARRAY_LEN(scripts); i++) {
        pid = start((struct spawn){.fds = {2, 2, 2, -1}}, scripts[i]);
        reap_watch(pid, keep_status, &statuses[i]);
        assert_int_equal(waitid(P_PID, (id_t)pid, &(siginfo_t){0}, WEXITED | WNOWAIT), 0);
    }
    reap_forget(pid);
    reap_children();
    assert_int_equal(status_to_code(statuses[0]), 3);
    assert_int_equal(status_to_code(statuses[1]), 128 + SIGKILL);
    assert_int_equal(statuses[2], -1);
    assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
}

/* Returns a pipe that stays open for as long as any process of the family lives. */
static int start_family(pid_t *head)
{
    int ends[2];
    assert_int_equal(pipe2(ends, O_CLOEXEC), 0);
    *head = start((struct spawn){.fds = {2, ends[1], 2, -1}}, "(sleep 20 & printf a; wait) & wait");
    close(ends[1]);
    assert_int_equal(read(ends[0], &(char){0}, 1), 1);
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    return ends[0];
}

static void all_generations_are_killed_but_for_a_spared_family(void **state)
{
    struct idset spared = {0};
    pid_t head;
    assert_int_equal(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);
    int doomed = start_family(&head), lucky = start_family(&head);
    idset_add(&spared, (uint32_t)head);
    assert_true(reap_kill_descendants(&spared));
    assert_int_equal(read(doomed, &(char){0}, 1), 0);
    assert_int_equal(waitpid(head, NULL, WNOHANG), 0);
    assert_false(reap_kill_descendants(&spared));

    idset_clear(&spared);
    assert_true(reap_kill_descendants(&spared));
    assert_int_equal(read(lucky, &(char){0}, 1), 0);
    assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
    close(doomed);
    close(lucky);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_child_has_exactly_the_descriptors_it_was_given),
        scratch_test(a_descriptor_may_come_from_the_number_that_another_goes_to),
        cmocka_unit_test(a_child_has_no_signal_blocked),
        scratch_test(a_child_gets_its_folder_umask_and_environment),
        scratch_test(a_failed_start_names_its_step_and_cause),
        scratch_test(the_first_file_on_the_path_that_can_run_is_found),
        cmocka_unit_test(a_real_program_names_its_libraries),
        scratch_test(the_origin_is_the_folder_of_the_real_file),
        scratch_test(a_truncated_program_names_only_what_is_left_of_it),
        scratch_test(other_files_name_nothing_and_do_not_block),
        cmocka_unit_test(a_watched_child_is_reported_and_a_forgotten_one_only_collected),
        cmocka_unit_test(all_generations_are_killed_but_for_a_spared_family),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
