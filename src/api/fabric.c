/* The device's registers and interrupt, and the log of its bus. */
#include "api/bus_device.h"
#include "base/app/files/overwrite.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

struct weft_fabric {
    struct weft_fabric_host host;
    struct bus_device device;
    bool is_interrupting;
    FILE *log;
};

PRINTF_LIKE(3)
static void log_line(struct weft_fabric *fabric, struct cursor data, const char *format, ...)
{
    if (!fabric->log)
        return;
    va_list arguments;
    va_start(arguments, format);
    fprintf(fabric->log, "%" PRIu64 " ", fabric->device.tick);
    vfprintf(fabric->log, format, arguments);
    va_end(arguments);
    for (size_t i = 0; i < data.left; i++)
        fprintf(fabric->log, "%s%02x", i ? "" : " ", data.at[i]);
    fputc('\n', fabric->log);
}

static void pass_on_request(void *context, uint64_t tag, uint64_t address, uint32_t size,
                            const void *data)
{
    struct weft_fabric *fabric = context;
    log_line(fabric, cursor_over(data, data ? size : 0), "%s %" PRIx64 " %" PRIx64 " %" PRIx32,
             data ? "store" : "load", tag, address, size);
    fabric->host.request(fabric->host.context, tag, address, size, data);
}

static void pass_on_complaint(void *context, const char *message)
{
    const struct weft_fabric *fabric = context;
    fabric->host.complain(fabric->host.context, message);
}

static bool open_files(struct weft_fabric *fabric, const struct weft_fabric_setup *setup,
                       struct error *error)
{
    const char *log = setup->bus_log;
    if (!overwrite_check(log, FILE_BUS_LOG, error) ||
        !live_trace_open(&fabric->device.file, setup->recording, error))
        return false;
    /* Once more, since that name may now be the recording's. */
    return !*log ||
           (overwrite_check(log, FILE_BUS_LOG, error) &&
            ((fabric->log = fopen(log, "we")) || fail_errno(error, "cannot write %s", log)));
}

struct weft_fabric *weft_fabric_new(const struct weft_fabric_setup *setup,
                                    const struct weft_fabric_host *host)
{
    struct error error = {"out of memory"};
    struct weft_fabric *fabric = calloc(1, sizeof *fabric);
    struct bus_device *device = fabric ? &fabric->device : NULL;
    if (fabric) {
        fabric->host = *host;
        device->host = (struct weft_fabric_host){fabric, pass_on_request, NULL, pass_on_complaint};
        device->mesh = mesh_default();
        device->ticks_per_cycle = setup->ticks_per_cycle;
    }
    if (fabric && mesh_read(&device->mesh, setup->settings, &error) &&
        open_files(fabric, setup, &error))
        return fabric;
    host->complain(host->context, error.text);
    weft_fabric_free(fabric);
    return NULL;
}

void weft_fabric_free(struct weft_fabric *fabric)
{
    struct error error;
    if (!fabric)
        return;
    bus_device_reset(&fabric->device);
    if (!live_trace_close(&fabric->device.file, &error))
        pass_on_complaint(fabric, error.text);
    if (fabric->log && (ferror(fabric->log) | fclose(fabric->log)))
        pass_on_complaint(fabric, "the bus log could not be written whole");
    mesh_free(&fabric->device.mesh);
    free(fabric);
}

static bool is_busy(const struct bus_device *device)
{
    return device->phase != DEVICE_EMPTY && device->phase != DEVICE_READY;
}

static void update_interrupt(struct weft_fabric *fabric)
{
    const struct bus_device *device = &fabric->device;
    bool level = device->result && device->registers[WEFT_FABRIC_INTERRUPT_ENABLE] & 1;
    if (level == fabric->is_interrupting)
        return;
    fabric->is_interrupting = level;
    log_line(fabric, (struct cursor){0}, "interrupt %d", level);
    fabric->host.interrupt(fabric->host.context, level);
}

static bool is_register(uint32_t offset, uint32_t size)
{
    return size <= sizeof(uint64_t) && offset <= WEFT_FABRIC_SIZE - size;
}

uint64_t weft_fabric_read(struct weft_fabric *fabric, uint64_t tick, uint32_t offset, uint32_t size)
{
    struct bus_device *device = &fabric->device;
    device->tick = tick;
    put_uint(device->registers + WEFT_FABRIC_STATUS, is_busy(device) | device->result, 4);
    put_uint(device->registers + WEFT_FABRIC_CYCLES, device->cycles, 8);
    uint64_t value =
        is_register(offset, size)
            ? cursor_uint(&(struct cursor){device->registers + offset, size, false}, size)
            : 0;
    log_line(fabric, (struct cursor){0}, "read %" PRIx32 " %" PRIx32 " %" PRIx64, offset, size,
             value);
    return value;
}

static void obey(struct weft_fabric *fabric, uint8_t control)
{
    struct bus_device *device = &fabric->device;
    if (control & WEFT_FABRIC_RESET)
        bus_device_reset(device);
    if (control & (WEFT_FABRIC_LOAD | WEFT_FABRIC_START) && is_busy(device)) {
        pass_on_complaint(fabric, "a command came while the fabric was busy, and is ignored");
        return;
    }
    device->result = control ? 0 : device->result;
    if (control & WEFT_FABRIC_LOAD)
        bus_device_load(device);
    else if (control & WEFT_FABRIC_START)
        bus_device_start(device);
}

void weft_fabric_write(struct weft_fabric *fabric, uint64_t tick, uint32_t offset, uint32_t size,
                       uint64_t value)
{
    uint8_t *registers = fabric->device.registers;
    fabric->device.tick = tick;
    log_line(fabric, (struct cursor){0}, "write %" PRIx32 " %" PRIx32 " %" PRIx64, offset, size,
             value);
    if (is_register(offset, size))
        put_uint(registers + offset, value, size);
    obey(fabric, registers[WEFT_FABRIC_CONTROL]);
    put_uint(registers + WEFT_FABRIC_CONTROL, 0, 4);
    update_interrupt(fabric);
}

void weft_fabric_answer(struct weft_fabric *fabric, uint64_t tick, uint64_t tag, const void *data,
                        uint32_t size)
{
    fabric->device.tick = tick;
    log_line(fabric, cursor_over(data, size), "answer %" PRIx64, tag);
    bus_device_answer(&fabric->device, tag, cursor_over(data, size));
    update_interrupt(fabric);
}

int weft_fabric_is_running(const struct weft_fabric *fabric)
{
    return fabric->device.phase == DEVICE_RUNNING;
}

void weft_fabric_clock(struct weft_fabric *fabric, uint64_t tick)
{
    fabric->device.tick = tick;
    log_line(fabric, (struct cursor){0}, "clock");
    bus_device_clock(&fabric->device);
    update_interrupt(fabric);
}

struct weft_fabric_total weft_fabric_total_at(const struct weft_fabric *fabric, unsigned position)
{
    return position < TOTALS ? (struct weft_fabric_total){bus_total_texts[position][0],
                                                          bus_total_texts[position][1],
                                                          fabric->device.totals[position]}
                             : (struct weft_fabric_total){0};
}
