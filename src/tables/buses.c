/* The tables of a waveform's buses. */
#include "base/app/alloc.h"
#include "fabric/flow/flow.h"
#include "fabric/flow/measure.h"
#include "fabric/read/transactions.h"
#include "tables/dump.h"

#include <inttypes.h>

static const struct column transaction_columns[] = {
    {"bus", TEXTS},       {"kind", TEXTS},         {"id", NUMBERS},    {"address", TEXTS},
    {"beats", NUMBERS},   {"bytes", NUMBERS},      {"start", NUMBERS}, {"end", NUMBERS},
    {"latency", NUMBERS}, {"invocation", NUMBERS},
};

struct listing {
    struct dumping *dumping;
    const struct fabric_run *run;
};

/* An address is in hexadecimal, as a token's value is. */
static void list_transaction(const struct transaction *transaction, void *context)
{
    const struct listing *listing = context;
    const struct filter *filter = &listing->dumping->filter;
    const struct bus_link *bus = &listing->run->mapped->design.buses[transaction->bus];
    if (transaction->start > filter->last ||
        (transaction->is_answered && transaction->end < filter->first))
        return;
    char address[20];
    snprintf(address, sizeof address, "0x%" PRIx64, transaction->address);
    const struct cell cells[COUNT_OF(transaction_columns)] = {
        text_cell(bus->name),
        text_cell(bus_kind_names[transaction->is_write ? WRITES : READS]),
        count_cell_if(bus->has_ids, transaction->id),
        text_cell(bus->has_addresses ? address : NULL),
        count_cell(transaction->beats),
        count_cell_if(bus->beat_bytes, transaction->bytes),
        count_cell(transaction->start),
        count_cell_if(transaction->is_answered, transaction->end),
        count_cell_if(transaction->is_answered, transaction->end - transaction->start),
        count_cell(listing->run->number),
    };
    give_row(&listing->dumping->rows, cells);
}

static void state_lacks(struct input *input)
{
    bool has_any = false;
    for (size_t i = 0; i < input->fabric.mapped_count; i++)
        has_any |= input->fabric.mapped[i]->design.bus_count > 0;
    if (!has_any)
        messages_add(&input->gaps,
                     "buses, which come from a waveform that has the signals of AXI4, "
                     "AXI-Lite, APB, Wishbone or Avalon");
}

static void list_transactions(struct dumping *dumping)
{
    const struct fabric_survey *survey = &dumping->input->fabric;
    state_lacks(dumping->input);
    for (size_t i = 0; i < survey->run_count && !dumping->rows.is_sated; i++) {
        struct listing listing = {dumping, survey->runs[i]};
        struct transaction_reader reader;
        transaction_reader_open(&reader, survey->recording, listing.run, list_transaction,
                                &listing);
        transaction_reader_advance(&reader, UINT64_MAX);
        if (reader.stray_answers)
            messages_add(&dumping->input->gaps,
                         "the requests behind %s, which are not in the waveform",
                         count_text(reader.stray_answers, "answering beat").text);
        transaction_reader_close(&reader);
    }
}

static const struct column bus_columns[] = {
    {"bus", TEXTS},
    {"protocol", TEXTS},
    {"kind", TEXTS},
    {"requests", NUMBERS},
    {"unanswered", NUMBERS},
    {"beats", NUMBERS},
    {"bytes", NUMBERS},
    {"bytes_per_cycle", REALS},
    {"share_of_peak", REALS},
    {"outstanding", REALS},
    {"peak_outstanding", NUMBERS},
    {"latency_min", NUMBERS},
    {"latency_p50", NUMBERS},
    {"latency_p90", NUMBERS},
    {"latency_p99", NUMBERS},
    {"latency_max", NUMBERS},
    {"master", TEXTS},
    {"slave", TEXTS},
    {"kernel", TEXTS},
};

static struct cell end_cell(const struct design *design, const struct bus_link *bus, enum side side)
{
    uint32_t end = end_of(&design->channels[bus->channels[REQUEST]], side);
    return text_cell(end == NO_INDEX ? NULL : design->elements[end].name);
}

static struct cell latency_cell(const struct bus_flow *use, unsigned percent)
{
    return count_cell_if(use->latencies.count, quantiles_at(&use->latencies, percent));
}

void list_buses_of(const struct mapped *mapped, struct row_sink *rows)
{
    const struct design *design = &mapped->design;
    const struct flow *flow = design->bus_count && mapped->run_count ? flow_of(mapped) : NULL;
    double cycles = (double)max_u64(mapped->sum.cycles, 1);
    for (uint32_t b = 0; flow && b < design->bus_count; b++) {
        const struct bus_link *bus = &design->buses[b];
        const struct bus_flow *use = &flow->buses[b];
        const struct cell cells[COUNT_OF(bus_columns)] = {
            text_cell(bus->name),
            text_cell(protocol_names[bus->protocol]),
            text_cell(bus_kind_names[bus->kind]),
            count_cell(use->requests),
            count_cell(use->unanswered),
            count_cell(use->beats),
            count_cell_if(bus->beat_bytes, use->bytes),
            bus->beat_bytes ? real_cell((double)use->bytes / cycles) : text_cell(NULL),
            real_cell(share_of_peak(mapped, b)),
            real_cell((double)use->open_cycles / cycles),
            count_cell(use->peak_open),
            latency_cell(use, 0),
            latency_cell(use, 50),
            latency_cell(use, 90),
            latency_cell(use, 99),
            latency_cell(use, 100),
            end_cell(design, bus, OUTPUTS),
            end_cell(design, bus, INPUTS),
            text_cell(design->kernel),
        };
        give_row(rows, cells);
    }
}

static void list_buses(struct dumping *dumping)
{
    const struct fabric_survey *survey = &dumping->input->fabric;
    state_lacks(dumping->input);
    for (size_t i = 0; i < survey->mapped_count; i++)
        list_buses_of(survey->mapped[i], &dumping->rows);
}

const struct dump transactions_dump = {"transactions", COLUMNS(transaction_columns),
                                       .list_rest = list_transactions, .layer = LAYER_FABRIC};
const struct dump buses_dump = {"buses", COLUMNS(bus_columns), .list_rest = list_buses,
                                .layer = LAYER_FABRIC};
