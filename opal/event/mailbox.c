#include "opal/event/mailbox.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>
#include <utlist.h>

#include "opal/event/loop.h"

struct letter {
    mailbox_fn *fn;
    void *arg;
    struct letter *prev, *next;
};

struct mailbox {
    int bell;
    struct watch *watch;
    pthread_mutex_t lock;
    struct letter *letters;
};

static struct letter *take_letters(struct mailbox *mailbox)
{
    pthread_mutex_lock(&mailbox->lock);
    struct letter *letters = mailbox->letters;
    mailbox->letters = NULL;
    pthread_mutex_unlock(&mailbox->lock);
    return letters;
}

void mailbox_deliver(struct mailbox *mailbox)
{
    for (struct letter *letter = take_letters(mailbox), *next; letter; letter = next) {
        next = letter->next;
        letter->fn(letter->arg);
        free(letter);
    }
}

static void on_bell(void *arg)
{
    struct mailbox *mailbox = arg;
    eventfd_t rings;
    eventfd_read(mailbox->bell, &rings);
    mailbox_deliver(mailbox);
}

struct mailbox *mailbox_create(struct error *err)
{
    int bell = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    if (bell < 0) {
        error_errno(err, "cannot create an eventfd");
        return NULL;
    }
    struct mailbox *mailbox = xcalloc(1, sizeof *mailbox);
    mailbox->bell = bell;
    mailbox->watch = watch_readable(bell, on_bell, mailbox);
    pthread_mutex_init(&mailbox->lock, NULL);
    watch_enable(mailbox->watch, true);
    return mailbox;
}

void mailbox_destroy(struct mailbox *mailbox)
{
    if (!mailbox)
        return;
    for (struct letter *letter = take_letters(mailbox), *next; letter; letter = next) {
        next = letter->next;
        free(letter);
    }
    watch_destroy(mailbox->watch);
    close(mailbox->bell);
    pthread_mutex_destroy(&mailbox->lock);
    free(mailbox);
}

void mailbox_post(struct mailbox *mailbox, mailbox_fn *fn, void *arg)
{
    struct letter *letter = xmalloc(sizeof *letter);
    *letter = (struct letter){.fn = fn, .arg = arg};
    pthread_mutex_lock(&mailbox->lock);
    bool was_empty = !mailbox->letters;
    DL_APPEND(mailbox->letters, letter);
    pthread_mutex_unlock(&mailbox->lock);
    if (was_empty)
        eventfd_write(mailbox->bell, 1);
}
