/* The API's two listeners. Each has its own limit on clients, so TCP cannot crowd out the socket.
 */
#pragma once

#include "spv/deliver/delivery.h"

struct api;

bool api_check(const struct service_config *config, struct error *error);
struct api *api_create(const struct context *context, const struct deliveries *deliveries,
                       struct error *error);
/* Takes NULL. */
void api_destroy(struct api *api);
/* Says that there are new events. */
void api_feed(struct api *api);
bool api_is_writing(const struct api *api);
