/* What a job's ranks on this node use. It reads nothing until it is asked, or a rank of an
 * accounted job ends. */
#ifndef ORTED_SENSOR_SENSOR_H
#define ORTED_SENSOR_SENSOR_H

#include "orted/job/reading.h"
#include "orted/job/report.h"
#include "orted/pstat.h"

struct sensor;

/* Borrows `job` and `cgroup`, which is the group that holds one for each local index, or NULL. The
 * ranks have the marks from `first_mark` on. */
struct sensor *sensor_create(const struct job *job, const struct pstat_component *pstat,
                             uint64_t first_mark, const char *cgroup);
void sensor_destroy(struct sensor *sensor);

/* `age` is the time since the daemon began to start it. */
void sensor_on_start(struct sensor *sensor, uint32_t local_index, pid_t pid, double age);

/* Adds `use`, `is_out_of_memory` and `memory_limit` to the report of a rank that has exited. */
void sensor_on_exit(struct sensor *sensor, uint32_t local_index, struct rank_report *report);

/* Call it once before a round of sensor_read, over any number of jobs. */
void sensors_begin_sweep(void);

/* Adds what the PROBE_* flags in `wants` ask about use. */
void sensor_read(struct sensor *sensor, uint32_t local_index, uint32_t wants,
                 struct rank_reading *reading);

/* The rank's live process with the most CPU time, or 0. */
pid_t sensors_find_busiest(struct dss_proc_name rank);

#endif
