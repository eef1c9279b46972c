#include "opal/topo/gpus.h"

#include <stdlib.h>

#include "opal/util/bytebuf.h"
#include "opal/util/env.h"
#include "opal/util/text.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-/"

/* In order of preference: beside a card from NVIDIA, one from AMD is the processor's own. */
static const struct vendor {
    unsigned short id;
    const char *variable;
    const char *device_names[2];
} vendors[] = {
    {0x10de, "CUDA_VISIBLE_DEVICES", {"cuda", "nvml"}},
    {0x1002, "ROCR_VISIBLE_DEVICES", {"rsmi", "rsmi"}},
};

struct devices {
    hwloc_obj_t *each;
    size_t count;
};

static void add_device(struct devices *devices, hwloc_obj_t device)
{
    devices->each = xreallocarray(devices->each, devices->count + 1, sizeof(hwloc_obj_t));
    devices->each[devices->count++] = device;
}

static int compare_bus_ids(const void *a, const void *b)
{
    const struct hwloc_pcidev_attr_s *left = &(*(const hwloc_obj_t *)a)->attr->pcidev;
    const struct hwloc_pcidev_attr_s *right = &(*(const hwloc_obj_t *)b)->attr->pcidev;
    if (left->domain != right->domain)
        return left->domain < right->domain ? -1 : 1;
    return (left->bus << 16 | left->dev << 8 | left->func) -
           (right->bus << 16 | right->dev << 8 | right->func);
}

/* The PCI classes are display controllers and processing accelerators. A topology from elsewhere
 * may have only the drivers' devices. */
static struct devices devices_of(hwloc_topology_t topology, const struct vendor *vendor)
{
    struct devices devices = {0};
    for (hwloc_obj_t each = NULL; (each = hwloc_get_next_pcidev(topology, each));) {
        unsigned class = each->attr->pcidev.class_id >> 8;
        if (each->attr->pcidev.vendor_id == vendor->id && (class == 0x03 || class == 0x12))
            add_device(&devices, each);
    }
    if (devices.count > 0)
        qsort(devices.each, devices.count, sizeof(hwloc_obj_t), compare_bus_ids);
    for (size_t i = 0; i < ARRAY_LEN(vendor->device_names) && devices.count == 0; i++)
        for (hwloc_obj_t each = NULL; (each = hwloc_get_next_osdev(topology, each));)
            if (each->name && text_starts_with(each->name, vendor->device_names[i]))
                add_device(&devices, each);
    return devices;
}

static void add_gpu(struct gpus *gpus, const char *name, hwloc_obj_t near)
{
    gpus->near = xreallocarray(gpus->near, gpus->names.count + 1, sizeof(hwloc_obj_t));
    gpus->near[gpus->names.count] = near;
    strv_add(&gpus->names, name);
}

/* A GPU that is named by its UUID is near the whole node. As for the drivers, the list ends at
 * the first number that is no device. */
static bool add_listed(hwloc_topology_t topology, const struct devices *devices, const char *list,
                       struct gpus *gpus, struct error *err)
{
    struct strv names = {0};
    strv_split(&names, list, ", ");
    bool ok = true;
    for (size_t i = 0; i < names.count && ok; i++) {
        const char *name = names.items[i];
        uint32_t index;
        bool is_number = text_to_number(name, 0, UINT32_MAX, &index);
        if (name[strspn(name, NAME_CHARACTERS)] || strv_contains(&gpus->names, name))
            ok = error_set(err, "%s=%s is not a list of distinct GPUs", gpus->variable, list);
        else if (is_number ? index >= devices->count : *name == '-' || !strchr(name, '-'))
            break;
        else
            add_gpu(gpus, name,
                    is_number ? hwloc_get_non_io_ancestor_obj(topology, devices->each[index])
                              : hwloc_get_root_obj(topology));
    }
    strv_clear(&names);
    return ok;
}

bool gpus_find(hwloc_topology_t topology, const struct strv *own_env, const struct strv *env,
               struct gpus *gpus, struct error *err)
{
    *gpus = (struct gpus){0};
    struct devices devices = {0};
    for (size_t i = 0; i < ARRAY_LEN(vendors) && devices.count == 0; i++) {
        devices = devices_of(topology, &vendors[i]);
        gpus->variable = vendors[i].variable;
    }
    const char *list = env_get(own_env, gpus->variable);
    list = list ? list : env_get(env, gpus->variable);
    gpus->was_inherited = list && devices.count > 0;
    bool ok = !gpus->was_inherited || add_listed(topology, &devices, list, gpus, err);
    for (size_t i = 0; !list && i < devices.count; i++) {
        char *name = xasprintf("%zu", i);
        add_gpu(gpus, name, hwloc_get_non_io_ancestor_obj(topology, devices.each[i]));
        free(name);
    }
    free(devices.each);
    return ok;
}

void gpus_clear(struct gpus *gpus)
{
    strv_clear(&gpus->names);
    free(gpus->near);
    *gpus = (struct gpus){0};
}
