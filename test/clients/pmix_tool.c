/* pmix_tool PID COMMAND...: attaches to a launcher, and acts on its first job. With the pid 0 it is
 * a rank, and acts on its own. */
#include <pmix_tool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static pmix_proc_t job = {.rank = PMIX_RANK_WILDCARD};

static void check(pmix_status_t status)
{
    if (status == PMIX_SUCCESS || status == PMIX_OPERATION_SUCCEEDED)
        return;
    fprintf(stderr, "%s\n", PMIx_Error_string(status));
    exit(3);
}

static pmix_value_t *ask(const char *key)
{
    pmix_info_t qualifiers[2] = {0}, *answers;
    size_t count;
    PMIx_Info_load(&qualifiers[0], PMIX_QUERY_REFRESH_CACHE, &(bool){true}, PMIX_BOOL);
    PMIx_Info_load(&qualifiers[1], PMIX_NSPACE, job.nspace, PMIX_STRING);
    pmix_query_t query = {(char *[]){(char *)key, NULL}, qualifiers, *job.nspace ? 2 : 1};
    check(PMIx_Query_info(&query, 1, &answers, &count));
    return &answers->value;
}

static void print_table(const char *key)
{
    const pmix_data_array_t *table = ask(key)->data.darray;
    const pmix_proc_info_t *rows = table->array;
    for (size_t i = 0; i < table->size; i++)
        printf("%u %d %s %s %s\n", rows[i].proc.rank, rows[i].pid, rows[i].hostname,
               rows[i].executable_name, PMIx_Proc_state_string(rows[i].state));
}

/* A line for each inner array, with its strings and numbers. */
static void print_records(const char *key)
{
    const pmix_data_array_t *records = ask(key)->data.darray;
    for (size_t i = 0; i < records->size; i++) {
        const pmix_data_array_t *facts = ((pmix_info_t *)records->array)[i].value.data.darray;
        for (size_t at = 0; at < facts->size; at++) {
            const pmix_info_t *fact = &((pmix_info_t *)facts->array)[at];
            if (fact->value.type == PMIX_STRING)
                printf("%s=%s;", fact->key, fact->value.data.string);
            else if (fact->value.type == PMIX_DOUBLE)
                printf("%s=%f;", fact->key, fact->value.data.dval);
            else if (fact->value.type == PMIX_UINT64)
                printf("%s=%llu;", fact->key, (unsigned long long)fact->value.data.uint64);
            else
                printf("%s=%u;", fact->key, fact->value.data.uint32);
        }
        putchar('\n');
    }
}

static void act(const char *command)
{
    pmix_info_t info = {0};
    if (strcmp(command, "table") == 0) {
        print_table(PMIX_QUERY_PROC_TABLE);
    } else if (strcmp(command, "local") == 0) {
        print_table(PMIX_QUERY_LOCAL_PROC_TABLE);
    } else if (strcmp(command, "release") == 0) {
        PMIx_Info_load(&info, PMIX_EVENT_CUSTOM_RANGE, &job, PMIX_PROC);
        check(PMIx_Notify_event(PMIX_DEBUGGER_RELEASE, NULL, PMIX_RANGE_CUSTOM, &info, 1, NULL,
                                NULL));
    } else if (strcmp(command, "kill") == 0) {
        PMIx_Info_load(&info, PMIX_JOB_CTRL_KILL, &(bool){true}, PMIX_BOOL);
        check(PMIx_Job_control(&job, 1, &info, 1, NULL, NULL));
    } else if (strcmp(command, "stranger") == 0) {
        PMIX_LOAD_PROCID(&job, "no-such-job", PMIX_RANK_WILDCARD);
    } else if (strcmp(command, "fence") == 0) {
        check(PMIx_Fence(NULL, 0, NULL, 0));
    } else {
        print_records(command);
    }
}

int main(int argc, char **argv)
{
    pid_t pid = (pid_t)strtol(argv[1], NULL, 10);
    pmix_proc_t self;
    pmix_info_t server = {0};
    PMIx_Info_load(&server, PMIX_SERVER_PIDINFO, &pid, PMIX_PID);
    check(pid ? PMIx_tool_init(&self, &server, 1) : PMIx_Init(&self, NULL, 0));
    const char *name = pid ? strtok(ask(PMIX_QUERY_NAMESPACES)->data.string, ",") : self.nspace;
    PMIX_LOAD_PROCID(&job, name, PMIX_RANK_WILDCARD);
    for (int i = 2; i < argc; i++)
        act(argv[i]);
    check(pid ? PMIx_tool_finalize() : PMIx_Finalize(NULL, 0));
    return 0;
}
