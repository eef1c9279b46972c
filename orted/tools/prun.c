/* The launcher. */
#include "opal/util/log.h"
#include "orted/tools/batch.h"
#include "orted/tools/options.h"
#include "orted/tools/private_root.h"
#include "orted/tools/run.h"

int main(int argc, char **argv)
{
    static struct job_spec spec;
    struct error err;
    log_set_prefix("prun");
    open_missing_stdio();
    if (options_parse(argc, argv, &spec, &err))
        return spec.app_count ? run_job(&spec) : batch_run(argv[0]);
    log_error("%s", err.text);
    return EXIT_RUNTIME;
}
