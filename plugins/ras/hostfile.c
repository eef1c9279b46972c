/* The hosts that the user named, with -H or in a host file. A line of the file is
 *
 *     [user@]name[:slots] [key=value]...
 *
 * which covers the forms of Open MPI and of Hydra.
 *
 * There are two components, because a host file that only an environment variable names ranks
 * below a scheduler's allocation, and one that the user asked for ranks above it. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "opal/util/text.h"
#include "opal/util/textfile.h"
#include "orted/ras.h"

#define BLANKS " \t"

static const char *const default_file_variables[] = {
    "OMPI_MCA_orte_default_hostfile", "PRTE_MCA_prte_default_hostfile", "HYDRA_HOST_FILE", NULL};
static const char *const default_slots_variables[] = {"OMPI_MCA_orte_set_default_slots",
                                                      "PRTE_MCA_prte_set_default_slots", NULL};

enum setting { SLOTS, MAX_SLOTS, PORT, USER };

static const struct {
    const char *name; /* '-' may stand for '_' */
    enum setting setting;
} keys[] = {
    {"slots", SLOTS},         {"cpu", SLOTS},           {"count", SLOTS},
    {"max_slots", MAX_SLOTS}, {"slots_max", MAX_SLOTS}, {"max_cpu", MAX_SLOTS},
    {"cpu_max", MAX_SLOTS},   {"max_count", MAX_SLOTS}, {"count_max", MAX_SLOTS},
    {"port", PORT},           {"user", USER},           {"username", USER},
    {"user_name", USER},
};

struct reader {
    struct hostlist *hosts;
    bool in_comment;
};

/* The name of the first that has a value, or NULL. For Open MPI, "none" is no value. */
static const char *first_set(const char *const *variables)
{
    for (; *variables; variables++) {
        const char *value = getenv(*variables);
        if (value && *value && strcmp(value, "none") != 0)
            return *variables;
    }
    return NULL;
}

static void blank_comments(struct reader *reader, char *line)
{
    for (; *line; line++) {
        if (!reader->in_comment && (*line == '#' || text_starts_with(line, "//"))) {
            *line = '\0';
            return;
        }
        if (text_starts_with(line, reader->in_comment ? "*/" : "/*")) {
            reader->in_comment = !reader->in_comment;
            line[0] = line[1] = ' ';
        } else if (reader->in_comment) {
            *line = ' ';
        }
    }
}

/* Returns the next word, which is empty at the end of the line, and moves `*text` past it. */
static char *cut_word(char **text)
{
    *text += strspn(*text, BLANKS);
    char *word = *text;
    *text += strcspn(word, BLANKS);
    if (**text)
        *(*text)++ = '\0';
    return word;
}

static bool find_setting(const char *key, enum setting *setting, struct error *err)
{
    char name[80];
    text_printable(name, sizeof name, key);
    for (char *dash = name; (dash = strchr(dash, '-'));)
        *dash = '_';
    for (size_t i = 0; i < ARRAY_LEN(keys); i++) {
        if (strcasecmp(name, keys[i].name) == 0) {
            *setting = keys[i].setting;
            return true;
        }
    }
    return error_set(err, "%s= is not supported; the keys are slots, max_slots, port and user",
                     text_printable(name, sizeof name, key));
}

static bool read_port(const char *text, uint16_t *port, struct error *err)
{
    char shown[80];
    uint32_t number;
    if (!text_to_number(text, 1, UINT16_MAX, &number))
        return error_set(err, "port must be a number from 1 to %d, not '%s'", UINT16_MAX,
                         text_printable(shown, sizeof shown, text));
    *port = (uint16_t)number;
    return true;
}

static bool apply_setting(struct host *host, const char *key, char *value, struct error *err)
{
    enum setting setting = SLOTS;
    if (!find_setting(key, &setting, err))
        return false;
    if (setting == SLOTS && !host->slots)
        return host_parse_count(key, value, &host->slots, err);
    if (setting == MAX_SLOTS && !host->max_slots)
        return host_parse_count(key, value, &host->max_slots, err);
    if (setting == PORT && !host->port)
        return read_port(value, &host->port, err);
    if (setting == USER && !host->user) {
        host->user = value;
        return true;
    }
    return error_set(err, "%s= repeats what this line has already given", key);
}

/* Reads one `key=value`, which may have blanks around its '=', and moves `*text` past it. */
static bool read_setting(struct host *host, char **text, struct error *err)
{
    char shown[80];
    char *key = *text;
    char *key_end = key + strcspn(key, BLANKS "=");
    char *equals = key_end + strspn(key_end, BLANKS);
    if (*equals != '=' || key == key_end)
        return error_set(err, "'%s' is not KEY=VALUE; a line names one host",
                         text_printable(shown, sizeof shown, cut_word(text)));
    *key_end = '\0';
    *text = equals + 1;
    return apply_setting(host, key, cut_word(text), err);
}

static bool read_line(void *arg, char *line, struct error *err)
{
    struct reader *reader = arg;
    struct host host = {0};
    blank_comments(reader, line);
    char *name = cut_word(&line);
    if (!*name)
        return true;
    if (!host_parse(&host, name, err))
        return false;
    while (*(line += strspn(line, BLANKS)))
        if (!read_setting(&host, &line, err))
            return false;
    /* As in Open MPI, a limit without a count is also the count. */
    if (!host.slots)
        host.slots = host.max_slots;
    return hostlist_add_range(reader->hosts, &host, err);
}

static bool apply_default_slots(struct hostlist *hosts, struct error *err)
{
    const char *variable = first_set(default_slots_variables);
    const char *value = variable ? getenv(variable) : NULL;
    if (!value || strcasecmp(value, "cores") == 0)
        return true;
    bool used = false;
    for (size_t i = 0; i < hosts->count; i++) {
        if (hosts->hosts[i].slots)
            continue;
        if (!host_parse_count(variable, value, &hosts->hosts[i].slots, err))
            return false;
        used = true;
    }
    if (used) {
        char *path = hosts->origin;
        hosts->origin = xasprintf("%s with %s", path, variable);
        free(path);
    }
    return true;
}

static bool read_file(struct hostlist *hosts, const char *path, struct error *err)
{
    struct reader reader = {.hosts = hosts};
    hosts->origin = xstrdup(path);
    if (!textfile_read(path, read_line, &reader, err))
        return false;
    if (reader.in_comment)
        return error_set(err, "%s: a comment that starts with /* has no end", path);
    if (hosts->count == 0)
        return error_set(err, "%s names no host", path);
    return apply_default_slots(hosts, err);
}

static bool read_option(struct hostlist *hosts, const char *text, struct error *err)
{
    struct error cause;
    hosts->origin = xstrdup("-H");
    return hostlist_parse(hosts, text, &cause) || error_set(err, "-H: %s", cause.text);
}

/* As with mpirun, the count is that of -H. The file adds what -H does not say. */
static bool complete_from_file(struct host *host, const struct hostlist *file, const char *path,
                               struct error *err)
{
    const struct host *listed = hostlist_find(file, host->name);
    if (!listed)
        return error_set(err, "-H names %s, which is not in the host file %s", host->name, path);
    if (listed->max_slots && host->slots > listed->max_slots)
        return error_set(err, "-H gives %s %u slots, but %s has max_slots=%u", host->name,
                         host->slots, path, listed->max_slots);
    if (!host->slots)
        host->slots = listed->slots;
    if (!host->user)
        host->user = xstrdup(listed->user);
    host->port = listed->port;
    host->max_slots = listed->max_slots;
    return true;
}

static bool read_named(struct hostlist *hosts, struct error *err)
{
    const char *option = param_get("host", NULL);
    const char *path = param_get("hostfile", NULL);
    if (!option && !path)
        return error_set(err, "no hosts were named; use -H or --hostfile");
    if (!option)
        return read_file(hosts, path, err);
    if (!path)
        return read_option(hosts, option, err);

    struct hostlist file = {0};
    bool ok = read_option(hosts, option, err) && read_file(&file, path, err);
    for (size_t i = 0; ok && i < hosts->count; i++)
        ok = complete_from_file(&hosts->hosts[i], &file, path, err);
    hostlist_clear(&file);
    return ok;
}

static bool probe_named(void)
{
    return param_get("host", NULL) || param_get("hostfile", NULL);
}

static bool read_default(struct hostlist *hosts, struct error *err)
{
    struct error cause;
    const char *variable = first_set(default_file_variables);
    const char *path = variable ? getenv(variable) : NULL;
    if (!path)
        return error_set(err, "there is no default host file: %s is not set",
                         default_file_variables[0]);
    return read_file(hosts, path, &cause) || error_set(err, "%s: %s", variable, cause.text);
}

static bool probe_default(void)
{
    return first_set(default_file_variables) != NULL;
}

const struct ras_component ras_hostfile_component = {
    .base = {"hostfile", RAS_INTERFACE_VERSION, .priority = 100, .probe = probe_named},
    .read = read_named,
};

const struct ras_component ras_default_hostfile_component = {
    .base = {"default_hostfile", RAS_INTERFACE_VERSION, .priority = 10, .probe = probe_default},
    .read = read_default,
};
