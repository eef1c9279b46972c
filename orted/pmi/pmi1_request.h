/* One line of the PMI-1 wire protocol: "cmd=name key=value key=value". */
#ifndef ORTED_PMI_PMI1_REQUEST_H
#define ORTED_PMI_PMI1_REQUEST_H

#include <stddef.h>

#define PMI1_MAX_FIELDS 8

struct pmi1_request {
    struct {
        const char *key;
        const char *value;
    } fields[PMI1_MAX_FIELDS];
    size_t count;
};

/* Cuts up `line`, to which the fields then point. Words without '=' are passed over. */
void pmi1_request_parse(struct pmi1_request *request, char *line);

/* The empty string if there is no such field. */
const char *pmi1_request_get(const struct pmi1_request *request, const char *key);

#endif
