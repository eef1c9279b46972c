/* What people write for prun: commands, app, batch and settings files, and values. */
#include <unistd.h>

#include "opal/net/ports.h"
#include "opal/util/files.h"
#include "opal/util/size.h"
#include "opal/util/text.h"
#include "opal/util/textfile.h"
#include "opal/util/words.h"
#include "orted/job/pattern.h"
#include "orted/job/settings.h"
#include "orted/tools/batch_log.h"
#include "orted/tools/help.h"
#include "orted/tools/programs.h"
#include "orted/tools/wishes.h"
#include "test/fuzz/fuzz.h"

/* In place of the real ones, which exit. */
bool help_print(struct parser *parser, const char *value, struct error *err)
{
    return error_set(err, "help");
}

bool help_print_version(struct parser *parser, const char *value, struct error *err)
{
    return error_set(err, "version");
}

void help_print_setting(const struct setting *setting)
{
}

static void forget_settings(void)
{
    struct strv pairs = {0};
    param_export(&pairs);
    for (size_t i = 0; i < pairs.count; i++)
        param_unset(strsep(&(char *){pairs.items[i]}, "="));
    strv_clear(&pairs);
}

static bool read_command(void *arg, char *line, struct error *err)
{
    struct strv words = {0};
    struct job_spec spec = {.folder = xstrdup(".")};
    if (words_split(&words, line) && words.count > 0) {
        struct parser parser = {.spec = &spec, .name = "prun", .words = words.items};
        if (programs_read(&parser, err) && parser.draft_count > 0) {
            spec.app_count = parser.draft_count;
            spec.apps = xcalloc(spec.app_count, sizeof *spec.apps);
            wishes_finish(&parser, err);
        }
        parser_clear(&parser);
    }
    dss_free_record(&job_spec_record, &spec);
    strv_clear(&words);
    forget_settings();
    return true;
}

static void fuzz_batch_file(const struct input *input)
{
    if (!may_name_path(input))
        textfile_read(write_input(INPUT_FILE, input), read_command, NULL, &(struct error){""});
}

static void fuzz_app_file(const struct input *input)
{
    write_input(INPUT_FILE, input);
    if (!may_name_path(input))
        read_command(NULL, (char[]){"--app " INPUT_FILE}, &(struct error){""});
}

/* Ours, and Open MPI's. */
static void fuzz_settings_file(const struct input *input)
{
    write_input(INPUT_FILE, input);
    param_read_file(INPUT_FILE, PARAM_USER_FILE, setting_check, &(struct error){""});
    forget_settings();
    if (!may_name_path(input))
        read_command(NULL, (char[]){"--tune " INPUT_FILE " a"}, &(struct error){""});
}

static void fuzz_batch_log(const struct input *input)
{
    struct batch_log log;
    struct error err;
    bool is_log = batch_log_open(&log, write_input(INPUT_FILE, input), &err) &&
                  batch_log_add(&log, "new line", 0, &err);
    batch_log_close(&log);
    if (!is_log)
        return;
    REQUIRE(batch_log_open(&log, INPUT_FILE, &err) && batch_log_take_success(&log, "new line"));
    batch_log_close(&log);
}

static void require_quoting_is_undone(const char *word)
{
    struct strv words = {0};
    char *quoted = words_quote(word);
    REQUIRE(words_split(&words, quoted) && words.count == 1 && strcmp(words.items[0], word) == 0);
    strv_clear(&words);
    free(quoted);
}

/* Sizes, times, limits, factors, ports, patterns and words. */
static void fuzz_value(const struct input *input)
{
    const char *text = input->text;
    struct error err;
    uint64_t bytes;
    double number;
    char shown[24];
    for (const struct setting *setting = settings; setting->name; setting++)
        setting->kind->is_valid(text);
    if (size_parse(text, &bytes))
        REQUIRE(bytes <= INT64_MAX && *size_describe((double)bytes).text);
    if (text_to_seconds(text, &number))
        REQUIRE(number >= 0 && number < 1e18); /* it must fit a time_t */
    if (limits_find_factor(text, "n2", &number))
        REQUIRE(number > 0);
    limits_parse(&(struct limits){0}, text, &err);
    if (pattern_is_valid(text))
        REQUIRE(pattern_expand(shown, sizeof shown, text,
                               &(struct pattern_facts){1, 2, 3, "host", "stdout"}) < sizeof shown);
    text_printable(shown, sizeof shown, text);
    require_quoting_is_undone(text);
}

const struct target command_targets[] = {
    {"batch_file",
     fuzz_batch_file,
     NULL,
     {"-n 4 -x A=b --timeout 10m a 'b c' : -np 2 -H n1:2 --map-by core:PE=2 d # e\n",
      "--mca btl self -genv A b -envlist A,B -ppn 2 -hosts a,b --share A=input a\n",
      "--output tag,dir=o:nocopy --display map --runtime-options timeout=1 --npersocket 2 a\n"}},
    {"app_file",
     fuzz_app_file,
     NULL,
     {"-n 2 --wdir d a b\n-x A -H n1 \\\n --bind-to core c : -n 1 d\n"}},
    {"settings_file",
     fuzz_settings_file,
     NULL,
     {"grace = 1.5s\n# a\nfanout=2\r\nssh = 'a b' c\n", "btl = self\n-x A=b --mca pml ob1\n"}},
    {"batch_log", fuzz_batch_log, NULL, {"orted batch log 1\n0\t-n 1 a\n1\tb\n0\tcu"}},
    {"value",
     fuzz_value,
     NULL,
     {"512mw", "1:30:00.5", "cput=1.5h,mem=2gb", "1,n[1-4]:1.5", "50000-50100", "%r 'a b'\\ %%"}},
    {0},
};
