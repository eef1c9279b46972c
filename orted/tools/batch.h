/* prun --batch: one job for each line of a file, on a DVM. Each gets a forked prun of its own. */
#ifndef ORTED_TOOLS_BATCH_H
#define ORTED_TOOLS_BATCH_H

/* `name` is what the launcher was run by. Returns the exit status. */
int batch_run(char *name);

#endif
