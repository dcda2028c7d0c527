/* usage: trace_writer CASE PATH */
#include <signal.h>
#include <string.h>
#include <weft/trace.h>

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    struct weft_trace *trace = weft_trace_open(argv[2], "pair");
    int source = weft_trace_node(trace, "source"), timer = weft_trace_node(trace, "timer");
    int link = weft_trace_channel(trace, "link", source, WEFT_OUTSIDE);
    for (int cycle = 0; cycle < 9000; cycle++) {
        weft_trace_handshake(trace, link, 1, cycle % 3 == 2);
        weft_trace_data(trace, link, (unsigned long long)cycle / 3);
        weft_trace_state(trace, timer, cycle % 2 ? WEFT_FIRE : WEFT_STALL_IN);
        weft_trace_cycle(trace);
        if (cycle == 2999 && strcmp(argv[1], "fails") == 0)
            weft_trace_end(trace, "parity");
        if (cycle == 2999 && strcmp(argv[1], "misuses") == 0)
            weft_trace_handshake(trace, 7, 1, 1);
        if (cycle == 2999 && strcmp(argv[1], "declares_late") == 0)
            weft_trace_node(trace, "late");
    }
    if (strcmp(argv[1], "dies") == 0)
        raise(SIGKILL);
    return weft_trace_close(trace) != 0;
}
