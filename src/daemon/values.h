/* Reading the value of one option. An error says what was expected, but not by which option. */
#pragma once

#include "spv/deliver/event_text.h"
#include "spv/engine/engine.h"

#include <sys/types.h>

bool parse_count(const char *text, uint32_t most, uint32_t *count, struct error *error);
/* `meaning` is what yes stands for. */
bool parse_switch(const char *text, bool meaning, bool *out, struct error *error);
bool parse_network(const char *text, const struct network **network, struct error *error);
bool parse_source(const char *text, enum source *source, struct error *error);
bool parse_format(const char *text, enum output_format *format, struct error *error);
bool parse_level(const char *text, enum log_level *level, struct error *error);
bool parse_rate(const char *text, double *rate, struct error *error);
bool parse_checkpoint(const char *text, struct engine_config *config, struct error *error);
/* With no default `port` (0), the text must have one. */
bool parse_endpoint(const char *text, uint16_t port, struct endpoint *endpoint,
                    struct error *error);
bool parse_proxy(const char *text, struct endpoint *proxy, struct error *error);
bool parse_dns_server(const char *text, struct endpoint *server, struct error *error);
/* A name or a number. */
bool parse_group(const char *text, gid_t *group, struct error *error);
/* That the file can be made, once the data folder has been. */
bool check_events_file(const char *path, const char *data_folder, struct error *error);
