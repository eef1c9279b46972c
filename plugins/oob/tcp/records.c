/* Records travel in batches. One system call for each would cost more than its encryption. */
#include "plugins/oob/tcp/records.h"

#include <errno.h>
#include <openssl/err.h>
#include <stdlib.h>
#include <sys/param.h>

#include "opal/util/alloc.h"

#define RECORD_SIZE SSL3_RT_MAX_PLAIN_LENGTH
#define BATCH_RECORDS 16
#define BATCH_BUFFER_SIZE (BATCH_RECORDS * SSL3_RT_MAX_PACKET_SIZE)

struct records {
    SSL *ssl;
    size_t batched; /* of the caller's bytes, which count as written once the batch has gone */
};

static ssize_t fail(bool may_retry)
{
    ERR_clear_error();
    errno = may_retry ? EAGAIN : ECONNRESET;
    return -1;
}

/* Only whole records are taken, and all that were read ahead if there is room for them. */
static ssize_t read_records(void *state, void *data, size_t size)
{
    SSL *ssl = ((struct records *)state)->ssl;
    size_t total = 0;
    do {
        int got = SSL_read(ssl, (char *)data + total, RECORD_SIZE);
        if (got <= 0) {
            ssize_t result = fail(SSL_get_error(ssl, got) == SSL_ERROR_WANT_READ);
            return total ? (ssize_t)total : result;
        }
        total += (size_t)got;
    } while (size - total >= RECORD_SIZE && SSL_has_pending(ssl));
    return (ssize_t)total;
}

static ssize_t write_records(void *state, const void *data, size_t size)
{
    struct records *records = state;
    BIO *batch = SSL_get_wbio(records->ssl);
    if (!records->batched &&
        !SSL_write_ex(records->ssl, data, MIN(size, (size_t)BATCH_RECORDS * RECORD_SIZE),
                      &records->batched))
        return fail(false);
    if (BIO_flush(batch) <= 0)
        return fail(BIO_should_retry(batch));
    size_t written = records->batched;
    records->batched = 0;
    return (ssize_t)written;
}

static void release(void *state)
{
    SSL_free(((struct records *)state)->ssl);
    free(state);
}

void records_prepare(SSL *ssl)
{
    SSL_set_default_read_buffer_len(ssl, BATCH_BUFFER_SIZE);
}

struct stream records_open(SSL *ssl, int fd)
{
    BIO *batch = must_have(BIO_new(BIO_f_buffer()));
    must_have(BIO_set_write_buffer_size(batch, BATCH_BUFFER_SIZE) > 0 ? batch : NULL);
    SSL_set0_wbio(ssl, BIO_push(batch, must_have(BIO_new_socket(fd, BIO_NOCLOSE))));
    SSL_set_read_ahead(ssl, 1);
    struct records *records = xmalloc(sizeof *records);
    *records = (struct records){ssl, 0};
    return (struct stream){fd, fd, records, read_records, write_records, release};
}
