/* Integers, floating-point numbers and booleans. A row's size says how wide its C type is. */
#include <endian.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "opal/dss/internal.h"

_Static_assert(sizeof(float) == 4 && sizeof(double) == 8, "reals travel as IEEE 754 bits");

/* Packed numbers are not aligned, hence memcpy, which compiles to plain loads and stores. */
#define CONVERT_EACH(bits, to, from, count)                                 \
    for (size_t i = 0; i < (count); i++) {                                  \
        uint##bits##_t word;                                                \
        memcpy(&word, (const char *)(from) + i * sizeof word, sizeof word); \
        word = htobe##bits(word);                                           \
        memcpy((char *)(to) + i * sizeof word, &word, sizeof word);         \
    }

void dss_convert_numbers(void *restrict to, const void *restrict from, size_t size, size_t count)
{
    if (size == 8) {
        CONVERT_EACH(64, to, from, count)
    } else if (size == 4) {
        CONVERT_EACH(32, to, from, count)
    } else if (size == 2) {
        CONVERT_EACH(16, to, from, count)
    } else if (count) {
        memcpy(to, from, count);
    }
}

static void pack_plain(struct dss_buffer *buffer, const struct dss_type_info *type,
                       const void *value)
{
    dss_convert_numbers(dss_extend(buffer, type->size), value, type->size, 1);
}

static bool unpack_plain(struct dss_buffer *buffer, const struct dss_type_info *type, void *value,
                         struct error *err)
{
    const uint8_t *packed = dss_take(buffer, type->size, err);
    if (packed)
        dss_convert_numbers(value, packed, type->size, 1);
    return packed != NULL;
}

bool dss_is_plain_number(const struct dss_type_info *type)
{
    return type->methods->pack == pack_plain;
}

static bool is_signed(const struct dss_type_info *type)
{
    return type->methods == &dss_signed_methods || type->methods == &dss_native_signed_methods;
}

/* The integer as 64 bits, with its sign extended. */
static uint64_t widen(const struct dss_type_info *type, const void *value)
{
    uint64_t packed = 0;
    dss_convert_numbers((char *)&packed + sizeof packed - type->size, value, type->size, 1);
    uint64_t sign = is_signed(type) ? UINT64_C(1) << (8 * type->size - 1) : 0;
    return (be64toh(packed) ^ sign) - sign;
}

static void pack_native(struct dss_buffer *buffer, const struct dss_type_info *type,
                        const void *value)
{
    uint64_t wide = widen(type, value);
    dss_convert_numbers(dss_extend(buffer, sizeof wide), &wide, sizeof wide, 1);
}

static bool unpack_native(struct dss_buffer *buffer, const struct dss_type_info *type, void *value,
                          struct error *err)
{
    uint64_t wide;
    const uint8_t *packed = dss_take(buffer, sizeof wide, err);
    if (!packed)
        return false;
    dss_convert_numbers(&wide, packed, sizeof wide, 1);
    dss_convert_numbers(value, packed + sizeof wide - type->size, type->size, 1);
    if (widen(type, value) == wide)
        return true;
    if (is_signed(type))
        return error_set(err, "%" PRId64 " is out of range for %s", (int64_t)wide, type->name);
    return error_set(err, "%" PRIu64 " is out of range for %s", wide, type->name);
}

static int compare_integers(const struct dss_type_info *type, const void *a, const void *b)
{
    uint64_t x = widen(type, a), y = widen(type, b);
    return is_signed(type) ? DSS_ORDER((int64_t)x, (int64_t)y) : DSS_ORDER(x, y);
}

static void print_integer(FILE *out, const struct dss_type_info *type, const void *value)
{
    if (is_signed(type))
        fprintf(out, "%" PRId64, (int64_t)widen(type, value));
    else
        fprintf(out, "%" PRIu64, widen(type, value));
}

static double real_value(const struct dss_type_info *type, const void *value)
{
    return type->size == sizeof(float) ? *(const float *)value : *(const double *)value;
}

/* NaN comes last and equals itself, so that a value always equals its copy. */
static int compare_reals(const struct dss_type_info *type, const void *a, const void *b)
{
    double x = real_value(type, a), y = real_value(type, b);
    return isnan(x) || isnan(y) ? !isnan(y) - !isnan(x) : DSS_ORDER(x, y);
}

static void print_real(FILE *out, const struct dss_type_info *type, const void *value)
{
    fprintf(out, "%.*g", type->size == sizeof(float) ? FLT_DIG : DBL_DIG, real_value(type, value));
}

static void pack_bool(struct dss_buffer *buffer, const struct dss_type_info *type,
                      const void *value)
{
    *dss_extend(buffer, 1) = *(const bool *)value;
}

static bool unpack_bool(struct dss_buffer *buffer, const struct dss_type_info *type, void *value,
                        struct error *err)
{
    const uint8_t *packed = dss_take(buffer, 1, err);
    if (!packed)
        return false;
    if (*packed > 1)
        return error_set(err, "%u is out of range for bool", *packed);
    *(bool *)value = *packed;
    return true;
}

static void print_bool(FILE *out, const struct dss_type_info *type, const void *value)
{
    fputs(*(const bool *)value ? "true" : "false", out);
}

#define METHODS(packer, unpacker, comparer, printer)                                      \
    {                                                                                     \
        .pack = (packer), .unpack = (unpacker), .compare = (comparer), .print = (printer) \
    }

const struct dss_methods dss_signed_methods =
    METHODS(pack_plain, unpack_plain, compare_integers, print_integer);
const struct dss_methods dss_unsigned_methods =
    METHODS(pack_plain, unpack_plain, compare_integers, print_integer);
const struct dss_methods dss_native_signed_methods =
    METHODS(pack_native, unpack_native, compare_integers, print_integer);
const struct dss_methods dss_native_unsigned_methods =
    METHODS(pack_native, unpack_native, compare_integers, print_integer);
const struct dss_methods dss_real_methods =
    METHODS(pack_plain, unpack_plain, compare_reals, print_real);
const struct dss_methods dss_bool_methods =
    METHODS(pack_bool, unpack_bool, compare_integers, print_bool);
