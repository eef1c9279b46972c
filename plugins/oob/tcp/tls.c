#include "plugins/oob/tcp/tls.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>
#include <utlist.h>

#include "opal/event/loop.h"
#include "plugins/oob/tcp/records.h"

#define MAX_STRANGERS 1024
#define FDS_PER_STRANGER 8 /* it holds 1, and the rest is left for jobs */

struct handshake {
    struct oob_endpoint endpoint;
    char identity[32];
    int fd;
    SSL *ssl;
    struct watch *readable, *writable, *deadline;
    struct handshake *prev, *next;
};

/* The callers that have not yet shown the key, oldest first. */
static struct {
    struct handshake *each;
    int count;
} strangers;

static void forget_stranger(struct handshake *handshake)
{
    if (!handshake->prev)
        return;
    DL_DELETE(strangers.each, handshake);
    handshake->prev = NULL;
    strangers.count--;
}

static SSL_SESSION *keyed_session(SSL *ssl)
{
    static const unsigned char aes_128_gcm_sha256[] = {0x13, 0x01};
    const struct handshake *handshake = SSL_get_app_data(ssl);
    SSL_SESSION *session = must_have(SSL_SESSION_new());
    SSL_SESSION_set1_master_key(session, handshake->endpoint.key, OOB_KEY_SIZE);
    SSL_SESSION_set_cipher(session, SSL_CIPHER_find(ssl, aes_128_gcm_sha256));
    SSL_SESSION_set_protocol_version(session, TLS1_3_VERSION);
    return session;
}

static int offer_key(SSL *ssl, const EVP_MD *digest, const unsigned char **identity, size_t *length,
                     SSL_SESSION **session)
{
    const struct handshake *handshake = SSL_get_app_data(ssl);
    *identity = (const unsigned char *)handshake->identity;
    *length = strlen(handshake->identity);
    *session = keyed_session(ssl);
    return 1;
}

static int find_key(SSL *ssl, const unsigned char *identity, size_t length, SSL_SESSION **session)
{
    const struct handshake *handshake = SSL_get_app_data(ssl);
    bool is_ours =
        length == strlen(handshake->identity) && memcmp(identity, handshake->identity, length) == 0;
    *session = is_ours ? keyed_session(ssl) : NULL;
    return is_ours;
}

static SSL_CTX *context(void)
{
    static SSL_CTX *shared;
    if (shared)
        return shared;
    shared = must_have(SSL_CTX_new(TLS_method()));
    SSL_CTX_set_min_proto_version(shared, TLS1_3_VERSION);
    SSL_CTX_set_ciphersuites(shared, "TLS_AES_128_GCM_SHA256");
    SSL_CTX_set_num_tickets(shared, 0);
    SSL_CTX_set_psk_use_session_callback(shared, offer_key);
    SSL_CTX_set_psk_find_session_callback(shared, find_key);
    return shared;
}

static void release_watches(struct handshake *handshake)
{
    forget_stranger(handshake);
    watch_destroy(handshake->readable);
    watch_destroy(handshake->writable);
    watch_destroy(handshake->deadline);
    free(handshake);
}

void handshake_cancel(struct handshake *handshake)
{
    int fd = handshake->fd;
    SSL_free(handshake->ssl);
    release_watches(handshake);
    close(fd);
}

static void fail(struct handshake *handshake, const char *why)
{
    struct oob_endpoint endpoint = handshake->endpoint;
    ERR_clear_error();
    handshake_cancel(handshake);
    endpoint.on_stream(endpoint.arg, NULL, why);
}

static void succeed(struct handshake *handshake)
{
    struct oob_endpoint endpoint = handshake->endpoint;
    struct stream stream = records_open(handshake->ssl, handshake->fd);
    release_watches(handshake);
    endpoint.on_stream(endpoint.arg, &stream, NULL);
}

static void on_ready(void *arg)
{
    struct handshake *handshake = arg;
    errno = 0;
    int result = SSL_do_handshake(handshake->ssl);
    int cause = errno;
    int error = SSL_get_error(handshake->ssl, result);
    if (SSL_session_reused(handshake->ssl))
        forget_stranger(handshake);
    /* A server could also finish with a certificate, which proves nothing. */
    if (result == 1 && SSL_session_reused(handshake->ssl)) {
        succeed(handshake);
    } else if (error == SSL_ERROR_WANT_READ || error == SSL_ERROR_WANT_WRITE) {
        watch_enable(handshake->readable, error == SSL_ERROR_WANT_READ);
        watch_enable(handshake->writable, error == SSL_ERROR_WANT_WRITE);
    } else {
        fail(handshake, error == SSL_ERROR_SYSCALL && cause ? strerror(cause) : "not our daemon");
    }
}

static void on_deadline(void *arg)
{
    fail(arg, "no answer");
}

/* Anyone can connect, and must not be able to use up our descriptors. A daemon shows the key in
 * its first message, so it is never the oldest. */
static void add_stranger(struct handshake *handshake)
{
    if (strangers.each && strangers.count >= MIN(getdtablesize() / FDS_PER_STRANGER, MAX_STRANGERS))
        fail(strangers.each, "too many callers");
    DL_APPEND(strangers.each, handshake);
    strangers.count++;
}

struct handshake *handshake_start(int fd, bool is_server, const struct oob_endpoint *endpoint,
                                  double timeout)
{
    struct handshake *handshake = xmalloc(sizeof *handshake);
    *handshake = (struct handshake){.endpoint = *endpoint,
                                    .fd = fd,
                                    .ssl = must_have(SSL_new(context())),
                                    .readable = watch_readable(fd, on_ready, handshake),
                                    .writable = watch_writable(fd, on_ready, handshake),
                                    .deadline = watch_timer(on_deadline, handshake)};
    snprintf(handshake->identity, sizeof handshake->identity, "orted daemon %u", endpoint->daemon);
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    SSL_set_app_data(handshake->ssl, handshake);
    records_prepare(handshake->ssl);
    SSL_set_fd(handshake->ssl, fd);
    if (is_server) {
        SSL_set_accept_state(handshake->ssl);
        add_stranger(handshake);
    } else {
        SSL_set_connect_state(handshake->ssl);
    }
    watch_enable(is_server ? handshake->readable : handshake->writable, true);
    watch_after(handshake->deadline, timeout);
    return handshake;
}
