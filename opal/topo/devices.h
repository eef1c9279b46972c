/* The kinds of device that the kernel shows on this node. Looking costs a few system calls. */
#ifndef OPAL_TOPO_DEVICES_H
#define OPAL_TOPO_DEVICES_H

#include <stdint.h>

enum {
    DEVICE_FABRIC = 1,      /* a high-speed network */
    DEVICE_ACCELERATOR = 2, /* a GPU or the like */
    DEVICE_COPIER = 4,      /* a kernel module that maps one process's memory into another */
};

uint32_t devices_present(void);

#endif
