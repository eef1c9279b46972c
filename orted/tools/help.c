#include "orted/tools/help.h"

#include <stdlib.h>
#include <string.h>

#include "config.h"
#include "orted/job/settings.h"
#include "orted/tools/dialect.h"
#include "orted/tools/spellings.h"

/* man/insert-help.awk and the shells' completions read this layout. */
#define HELP_COLUMN 28

static void print_option(const struct strv *names, const char *argument, const char *help,
                         const char *fallback)
{
    int width = 0;
    for (size_t i = 0; i < names->count; i++)
        width += printf("%s%s%s", i ? ", " : "  ", dashes_before(names->items[i]), names->items[i]);
    width += printf(" %s", argument ? argument : "");
    if (width >= HELP_COLUMN)
        putchar('\n');
    printf("%*s%s", width < HELP_COLUMN ? HELP_COLUMN - width : HELP_COLUMN, "", help);
    if (argument && fallback)
        printf(" (default: %s)", fallback);
    putchar('\n');
}

void help_print_setting(const struct setting *setting)
{
    struct strv names = {0};
    if (!names_include("host hostfile", setting->name)) /* their rows start with these names */
        strv_take(&names, spelling_of_setting(setting->name));
    for (const struct option *option = spellings; option->names; option++)
        if (spelling_is_synonym(option, setting->name))
            strv_split(&names, option->names, " ");
    print_option(&names, setting->argument, setting->help, setting->fallback);
    strv_clear(&names);
}

bool help_print(struct parser *parser, const char *value, struct error *err)
{
    printf("Usage: %s [options] program [args] [: [options] program [args]]...\n\n", parser->name);
    for (const struct option *option = spellings; option->help; option++) {
        struct strv names = {0};
        strv_split(&names, option->names, " ");
        print_option(&names, option->argument, option->help, NULL);
        strv_clear(&names);
    }
    puts("\nSettings of the whole job. Each is also a variable, such as ORTED_TAG_OUTPUT=yes:");
    for (const struct setting *setting = settings; setting->name; setting++)
        help_print_setting(setting);
    puts("\nMore options of other launchers work too; the manual's migrating.md lists them.");
    exit(EXIT_SUCCESS);
}

/* Frameworks search this for the name of a family, so each text names only one. */
bool help_print_version(struct parser *parser, const char *value, struct error *err)
{
    static const char *const models[] = {
        [DIALECT_MPIRUN] = "the mpirun of Open MPI 4",
        [DIALECT_PRTERUN] = "PRRTE's prterun, the mpirun of Open MPI 5",
        [DIALECT_HYDRA] = "HYDRA, the mpiexec of MPICH",
    };
    settings_load(SITE_SETTINGS, err); /* a faulty file must not hide the version */
    enum dialect dialect = dialect_choose(parser->name);
    printf("%s (" PACKAGE_NAME ") " PACKAGE_VERSION "\n", dialect ? parser->name : "prun");
    if (dialect != DIALECT_PRUN)
        printf("This is " PACKAGE_NAME "'s prun, compatible with %s.\n", models[dialect]);
    exit(EXIT_SUCCESS);
}
