/* Hands out one job's segments and channels to its ranks on this node. */
#ifndef ORTED_SHM_BROKER_H
#define ORTED_SHM_BROKER_H

#include "orted/proto/broker.h"
#include "orted/shm/stock.h"

/* Borrows the stock. */
struct broker *broker_create(struct stock *stock, uint64_t first_mark, bool is_crowded);
/* Accepts NULL. Its clients lose their connections. */
void broker_destroy(struct broker *broker);

void broker_on_rank_start(struct broker *broker, uint32_t local_index, pid_t pid);
void broker_on_rank_exit(struct broker *broker, uint32_t local_index);

/* Takes over a connection if its process is a rank of any job's broker, or descends from one. */
bool broker_adopt(int socket, pid_t pid);

#endif
