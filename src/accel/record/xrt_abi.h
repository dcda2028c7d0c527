/* How the probe and the replayer call any version of XRT without its headers: each of its objects
 * is one shared_ptr, and its functions take integers and pointers. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef uintptr_t word;

enum {
    CALL_WORDS = 8, /* the most that any of these functions takes */
};

/* A constructor and a method take their object's address first. */
typedef word xrt_function(word, word, word, word, word, word, word, word);

#define WORDS(...) ((const word[CALL_WORDS]){__VA_ARGS__})

/* The bytes of a shared_ptr or a weak_ptr, and so of an XRT object. A handle of the C API is the
 * same `impl` with no `control`, which XRT's C++ functions accept as an object too. */
struct handle {
    void *impl, *control;
};

enum {
    XCLBIN_LENGTH_OFFSET = 304,
    XCLBIN_UUID_OFFSET = 416,
    XCLBIN_HEADER_SIZE = 456,
    CV_TIMED_OUT = 1,         /* std::cv_status */
    CACHEABLE_FLAG = 1 << 24, /* on the NPU, instructions need it */
    HOST_ONLY_FLAG = 1 << 29,
};

/* XRT believes the length in the header. */
static inline bool xclbin_is_whole(const uint8_t *image, size_t size)
{
    uint64_t length = UINT64_MAX;
    if (size >= XCLBIN_HEADER_SIZE && memcmp(image, "xclbin2", 8) == 0)
        memcpy(&length, image + XCLBIN_LENGTH_OFFSET, sizeof length);
    return length <= size;
}

/* A context names its xclbin by a UUID, which this shortens. */
static inline uint64_t key_of_uuid(const uint8_t *uuid)
{
    uint64_t halves[2];
    memcpy(halves, uuid, sizeof halves);
    return halves[0] * 31 + halves[1];
}

/* mlir-aie's kernels call that parameter "instr", and Vitis AI's "instruct". */
static inline bool names_instructions(const char *parameter)
{
    return strncmp(parameter, "instr", 5) == 0 || strcmp(parameter, "insts") == 0;
}

/* The software device's weft_device_read. */
typedef const void *device_reader(const void *host, size_t size);
#define DEVICE_READER_NAME "weft_device_read"

#define XRT_CORE_LIBRARY "libxrt_coreutil.so"

/* Every XRT has its version in its library's real name; only recent ones have a function for it. */
static inline const char *xrt_version_of(const char *path)
{
    const char *name = strstr(path, XRT_CORE_LIBRARY ".");
    return name ? name + sizeof XRT_CORE_LIBRARY : "";
}

/* Parts of linker names. */
#define DEVICE_PREFIX "_ZN3xrt6device"
#define ELF_PREFIX "_ZN3xrt3elf"
#define MODULE_PREFIX "_ZN3xrt6module"
#define CONTEXT_PREFIX "_ZN3xrt10hw_context"
#define KERNEL_PREFIX "_ZN3xrt6kernel"
#define EXT_KERNEL_PREFIX "_ZN3xrt3ext6kernel"
#define BO_PREFIX "_ZN3xrt2bo"
#define EXT_BO_PREFIX "_ZN3xrt3ext2bo"
#define RUN_PREFIX "_ZN3xrt3run"
#define RUNLIST_PREFIX "_ZN3xrt7runlist"
#define STD_STRING "NSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE"
#define A_STRING "RK" STD_STRING
#define A_DURATION "RKNSt6chrono8durationIlSt5ratioILl1ELl1000EEEE"
#define A_DEVICE "RKNS_6deviceE"
#define A_CONTEXT "RKNS_10hw_contextE"
#define A_UUID "RKNS_4uuidE"
#define AN_ELF "RKNS_3elfE"
/* A std::map from string to uint32_t or to string; `string` is how the name refers back to it. */
#define A_NUMBERS_MAP(string)                                                                      \
    "RKSt3mapI" STD_STRING "jSt4lessI" string "ESaISt4pairIK" string "jEEE"
#define A_TEXTS_MAP(string)                                                                        \
    "RKSt3mapI" STD_STRING string "St4lessI" string "ESaISt4pairIK" string string "EEE"
