/* The daemon's one socket for liborted-shm. The kernel says which process has connected. */
#ifndef ORTED_SHM_DOOR_H
#define ORTED_SHM_DOOR_H

/* Listens in `folder` from the first call on. Returns the socket's path, which lasts; or NULL. */
const char *door_open(const char *folder);

#endif
