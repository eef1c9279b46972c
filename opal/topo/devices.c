#include "opal/topo/devices.h"

#include <dirent.h>
#include <errno.h>
#include <stdbool.h>

#include "opal/util/alloc.h"

static const struct {
    const char *path; /* a device, or a folder that lists them */
    uint32_t kind;
} signs[] = {
    {"/sys/class/infiniband", DEVICE_FABRIC}, /* also RoCE, Omni-Path, EFA and usNIC */
    {"/dev/infiniband", DEVICE_FABRIC},
    {"/sys/class/cxi", DEVICE_FABRIC},
    {"/sys/class/gni", DEVICE_FABRIC},
    {"/sys/class/bxi", DEVICE_FABRIC},
    {"/proc/driver/nvidia", DEVICE_ACCELERATOR},
    {"/dev/nvidiactl", DEVICE_ACCELERATOR},
    {"/dev/kfd", DEVICE_ACCELERATOR},
    {"/dev/dxg", DEVICE_ACCELERATOR},
    {"/dev/dri/renderD128", DEVICE_ACCELERATOR},
    {"/sys/class/accel", DEVICE_ACCELERATOR},
    {"/dev/xpmem", DEVICE_COPIER},
    {"/dev/knem", DEVICE_COPIER},
};

static bool is_present(const char *path)
{
    DIR *folder = opendir(path);
    if (!folder)
        return errno != ENOENT;
    const struct dirent *entry;
    while ((entry = readdir(folder)) && entry->d_name[0] == '.')
        continue;
    bool found = entry != NULL;
    closedir(folder);
    return found;
}

uint32_t devices_present(void)
{
    uint32_t kinds = 0;
    for (size_t i = 0; i < ARRAY_LEN(signs); i++)
        if (!(kinds & signs[i].kind) && is_present(signs[i].path))
            kinds |= signs[i].kind;
    return kinds;
}
