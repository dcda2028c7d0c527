/* The limits on what weft reads. Past one, it refuses at once and names the limit. docs/limits.md
 * lists them for users. */
#pragma once

#define LARGEST_CAPTURED_BUFFER (64ULL << 30)

enum {
    /* Darshan's logs. A region may inflate to so many times its size, and so many bytes more. */
    MOST_INFLATION = 256,
    INFLATION_ALLOWANCE = 64 << 20,
    LONGEST_LOGGED_NAME = 64 << 10,

    /* DFTracer's traces */
    LONGEST_TRACE_LINE = 1 << 20,
    MOST_TRACED_THREADS = 1 << 16, /* in a process */

    /* XRT */
    LARGEST_IMAGE = 900 << 20, /* an xclbin or an ELF */
    MAX_ARGUMENTS = 4096,
    LONGEST_CONFIG = 1 << 20, /* of a context */

    /* JSON. In a replay.json the size is that of one frame or resource. */
    LARGEST_JSON_TREE = 64 << 20,
    DEEPEST_JSON = 64,

    /* Cycle traces and waveforms */
    MOST_TRACE_PARTS = 1 << 18, /* nodes, or channels */
    LONGEST_LOOM_VALUE = 1 << 20,
    LONGEST_VCD_LINE = 64 << 20,
    DEEPEST_SCOPE = 256,
    LONGEST_SIGNAL_NAME = 4096,
    MOST_VARIABLES = 1 << 25,

    /* Kernels and their data */
    LARGEST_KERNEL_FILE = 1 << 20,
    MOST_DOT_SECONDS = 1,
    DEEPEST_SUBGRAPH = 32,
    MAX_NODES = 4096,
    MAX_EDGES = 4 * MAX_NODES,
    MOST_COUNTING_STEPS = 1 << 25,
    MAX_KERNEL_ARGUMENTS = 64,
    MAX_WAITING_TOKENS = 1 << 24,
    LARGEST_KERNEL_IMAGE = 16 << 20,
    LARGEST_UTF16 = 256 << 20,
    LONGEST_NPY_HEADER = 4096,

    /* Fabrics */
    LARGEST_MESH = 256,
    MOST_TRACKS = 8,
    MOST_PORT_DUMPS = 512,
    DEEPEST_FIFO = 1 << 20,
    LONGEST_LATENCY = 1 << 16,

    /* Settings */
    LARGEST_INI = 4 << 20,
    LARGEST_SITE_FILE = 64 << 10,
    LONGEST_SETTING = 4096,
    MOST_DARSHAN_RULES = 256,
    LONGEST_REGEX = 1024,
    DEEPEST_REGEX = 3,
    MOST_REGEX_REPEATS = 64,
};
