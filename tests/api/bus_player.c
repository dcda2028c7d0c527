/* usage: bus_player LOG SETTINGS
 * Makes the host's calls of a bus log on a new device, which logs to played.log and records to
 * r.weft. Then prints its totals. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weft/fabric.h>

static void request(void *context, uint64_t tag, uint64_t address, uint32_t size, const void *data)
{
    (void)context, (void)tag, (void)address, (void)size, (void)data;
}

static void interrupt(void *context, int level)
{
    (void)context, (void)level;
}

static void complain(void *context, const char *message)
{
    (void)context;
    fprintf(stderr, "%s\n", message);
}

static uint64_t number(char **rest, int base)
{
    return strtoull(strsep(rest, " \n") ?: "", NULL, base);
}

static void answer(struct weft_fabric *fabric, uint64_t tick, char *rest)
{
    uint64_t tag = number(&rest, 16);
    uint32_t size = rest ? (uint32_t)strlen(rest) / 2 : 0;
    for (size_t i = 0; i < size; i++)
        rest[i] = (char)strtoul((char[]){rest[2 * i], rest[2 * i + 1], 0}, NULL, 16);
    weft_fabric_answer(fabric, tick, tag, rest, size);
}

static void play(struct weft_fabric *fabric, char *rest)
{
    uint64_t tick = number(&rest, 10);
    const char *what = strsep(&rest, " \n") ?: "";
    if (strcmp(what, "clock") == 0)
        weft_fabric_clock(fabric, tick);
    if (strcmp(what, "answer") == 0)
        answer(fabric, tick, rest);
    if (strcmp(what, "read") != 0 && strcmp(what, "write") != 0)
        return;
    uint32_t offset = (uint32_t)number(&rest, 16), size = (uint32_t)number(&rest, 16);
    if (*what == 'r')
        weft_fabric_read(fabric, tick, offset, size);
    else
        weft_fabric_write(fabric, tick, offset, size, number(&rest, 16));
}

int main(int argc, char **argv)
{
    FILE *log = argc == 3 ? fopen(argv[1], "r") : NULL;
    if (!log)
        return 2;
    struct weft_fabric *fabric =
        weft_fabric_new(&(struct weft_fabric_setup){"r.weft", argv[2], "played.log", 1000},
                        &(struct weft_fabric_host){NULL, request, interrupt, complain});
    char *line = NULL;
    for (size_t room = 0; fabric && getline(&line, &room, log) > 0;)
        play(fabric, line);
    for (unsigned i = 0; fabric && weft_fabric_total_at(fabric, i).name; i++)
        printf("%s %" PRIu64 "\n", weft_fabric_total_at(fabric, i).name,
               weft_fabric_total_at(fabric, i).value);
    free(line);
    fclose(log);
    weft_fabric_free(fabric);
    return fabric ? 0 : 1;
}
