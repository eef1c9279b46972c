#include "test/fuzz/fuzz.h"

#include <fcntl.h>
#include <unistd.h>

#include "opal/util/files.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const struct target *chosen;

const char *write_input(const char *path, const struct input *input)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    /* Some file systems flush a file that was cut to nothing first. */
    REQUIRE(fd_write_all(fd, input->data, input->size) && ftruncate(fd, (off_t)input->size) == 0);
    close(fd);
    return path;
}

void add_seed(const void *data, size_t size)
{
    static unsigned count;
    char path[32];
    snprintf(path, sizeof path, "corpus/seed%u", count++);
    write_input(path, &(struct input){.data = data, .size = size});
}

/* Without a name, lists them all. */
static void choose(const char *name)
{
    const struct target *const groups[] = {wire_targets, command_targets, host_targets,
                                           placement_targets, kernel_targets};
    for (size_t i = 0; i < ARRAY_LEN(groups); i++) {
        for (const struct target *each = groups[i]; each->name; each++) {
            if (!name)
                puts(each->name);
            else if (strcmp(name, each->name) == 0)
                chosen = each;
        }
    }
    if (!name)
        exit(EXIT_SUCCESS);
}

// NOLINTNEXTLINE(readability-non-const-parameter): libFuzzer sets the signature
int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    choose(getenv("FUZZ_TARGET"));
    REQUIRE(chosen && folder_make("corpus", 0700));
    for (size_t i = 0; i < ARRAY_LEN(chosen->seeds) && chosen->seeds[i]; i++)
        add_seed(chosen->seeds[i], strlen(chosen->seeds[i]));
    if (chosen->add_seeds)
        chosen->add_seeds();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct input input = {data, size, memcpy(xcalloc(size + 1, 1), data, size)};
    chosen->run(&input);
    free(input.text);
    return 0;
}
