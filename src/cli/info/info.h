/* The two forms of `weft info`. */
#pragma once

#include "cli/common/input.h"

struct phase_summary {
    uint64_t count, longest;
    struct short_text name;
};

void info_print_text(struct input *input, const struct phase_summary *phases);
void info_print_rates_text(const struct io_survey *survey);
void info_print_rates_json(const struct io_survey *survey);
void info_print_json(const char *key, struct input *input);

/* Their parts on storage. */
void info_print_storage_text(const struct io_survey *survey, const struct phase_summary *phases);
void info_print_storage_json(const struct io_survey *survey);

/* And on the fabric. */
void info_print_fabric_text(const struct fabric_survey *survey);
void info_print_fabric_json(const struct fabric_survey *survey);
/* The members for its least, its percentiles and its most. */
void info_print_spread_json(const struct frame_group *group);
