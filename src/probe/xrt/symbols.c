/* Every XRT function that the probe stands in for, one row each, of any XRT version. A row gives
 * the linker name, a name for messages, the observer with its mode, and the arguments' roles. */
#include "accel/record/event.h"
#include "arch/abi.h"
#include "probe/core/core.h"
#include "probe/xrt/hook.h"
#include "probe/xrt/observers.h"

LIBRARY_MARKER(xrtDeviceOpen);

#define PARAMETERS word a, word b, word c, word d, word e, word f, word g, word h
#define STUB_BODY(entry, linker_name, shown_name, returns, observed_by, variant, ...)              \
    {                                                                                              \
        BINDING(binding, linker_name, entry);                                                      \
        static struct hook hook = {&binding,       shown_name, returns,                            \
                                   &(observed_by), variant,    {__VA_ARGS__}};                     \
        return intercept(&hook, (word[]){a, b, c, d, e, f, g, h});                                 \
    }
#define DEFINE_STUB(number, linker_name, ...)                                                      \
    xrt_function stub_##number __asm__(linker_name);                                               \
    word stub_##number(PARAMETERS) STUB_BODY(stub_##number, linker_name, __VA_ARGS__)
#define DEFINE_OBJECT_STUB(number, linker_name, shown_name, ...)                                   \
    __attribute__((used)) static xrt_function stub_##number;                                       \
    OBJECT_ENTRY(xrt_entry_##number, stub_##number)                                                \
    static word stub_##number(PARAMETERS)                                                          \
        STUB_BODY(xrt_entry_##number, linker_name, shown_name, RETURNS_OBJECT, __VA_ARGS__)
#define EXPANDED(define, ...) define(__VA_ARGS__)
#define HOOK(...) EXPANDED(DEFINE_STUB, __COUNTER__, __VA_ARGS__)
/* For a function that returns an object. The first role is that of the place for it. */
#define MAKER(...) EXPANDED(DEFINE_OBJECT_STUB, __COUNTER__, __VA_ARGS__)

#define METHOD(linker_name, shown_name, ...)                                                       \
    HOOK(linker_name, shown_name, RETURNS_VALUE, __VA_ARGS__)
#define C_CALL(name, returns, ...) HOOK(#name, #name, returns, __VA_ARGS__)
/* A constructor has one name for whole objects and one for base classes. */
#define CONSTRUCTOR(class, parameters, ...)                                                        \
    METHOD(class##_PREFIX "C1E" parameters, class##_NAME, __VA_ARGS__)                             \
    METHOD(class##_PREFIX "C2E" parameters, class##_NAME, __VA_ARGS__)
#define GAP(linker_name, shown_name) METHOD(linker_name, shown_name, is_gap, 0, NO_MORE)
#define MAKER_GAP(linker_name, shown_name) MAKER(linker_name, shown_name, is_gap, 0, NO_MORE)
#define C_GAP(name) GAP(#name, #name)

// clang-format off
#define DEVICE_NAME        "xrt::device"
#define ELF_NAME           "xrt::elf"
#define MODULE_NAME        "xrt::module"
#define CONTEXT_NAME       "xrt::hw_context"
#define KERNEL_NAME        "xrt::kernel"
#define EXT_KERNEL_NAME    "xrt::ext::kernel"
#define BO_NAME            "xrt::bo"
#define EXT_BO_NAME        "xrt::ext::bo"
#define RUN_NAME           "xrt::run"
#define RUNLIST_NAME       "xrt::runlist"
#define IP_PREFIX          "_ZN3xrt2ip"
#define IP_NAME            "xrt::ip"
#define MAILBOX_PREFIX     "_ZN3xrt7mailbox"
#define MAILBOX_NAME       "xrt::mailbox"
#define GRAPH_PREFIX       "_ZN3xrt5graph"
#define GRAPH_NAME         "xrt::graph"
#define AIE_BUFFER_PREFIX  "_ZN3xrt3aie6buffer"
#define AIE_BUFFER_NAME    "xrt::aie::buffer"
#define RUNNER_PREFIX      "_ZN8xrt_core6runner"
#define RUNNER_NAME        "XRT's internal runner"

/* Devices and xclbins */
CONSTRUCTOR(DEVICE, "j",      opens_device, 0, MADE, NUMBER)
CONSTRUCTOR(DEVICE, A_STRING, opens_device, 0, MADE, STRING)
CONSTRUCTOR(DEVICE, "Pv",     opens_device, 0, MADE, OWNER_HANDLE)
C_CALL(xrtDeviceOpen,        RETURNS_HANDLE, opens_device, 0, NUMBER)
C_CALL(xrtDeviceOpenByBDF,   RETURNS_HANDLE, opens_device, 0, TEXT)
C_CALL(xrtDeviceOpenFromXcl, RETURNS_HANDLE, opens_device, 0, OWNER_HANDLE)
C_CALL(xrtDeviceClose,       RETURNS_ERROR,  closes_handle, EVENT_DEVICE, SELF_HANDLE)
MAKER(DEVICE_PREFIX "11load_xclbinEPK4axlf", "xrt::device::load_xclbin",
      loads_xclbin, XCLBIN_LOAD, IGNORED, SELF, DATA)
MAKER(DEVICE_PREFIX "11load_xclbinERKNS_6xclbinE", "xrt::device::load_xclbin",
      loads_xclbin, XCLBIN_LOAD, IGNORED, SELF, OTHER)
MAKER(DEVICE_PREFIX "11load_xclbinE" A_STRING, "xrt::device::load_xclbin",
      loads_xclbin, XCLBIN_LOAD, IGNORED, SELF, STRING)
MAKER(DEVICE_PREFIX "15register_xclbinERKNS_6xclbinE", "xrt::device::register_xclbin",
      loads_xclbin, XCLBIN_REGISTER, IGNORED, SELF, OTHER)
C_CALL(xrtDeviceLoadXclbin,       RETURNS_ERROR, loads_xclbin, XCLBIN_LOAD, SELF_HANDLE, DATA)
C_CALL(xrtDeviceLoadXclbinFile,   RETURNS_ERROR, loads_xclbin, XCLBIN_LOAD, SELF_HANDLE, TEXT)
C_CALL(xrtDeviceLoadXclbinHandle, RETURNS_ERROR, loads_xclbin, XCLBIN_LOAD, SELF_HANDLE, OTHER_HANDLE)

/* ELFs, modules and contexts */
CONSTRUCTOR(ELF, A_STRING, makes_elf, 0, MADE, STRING)
CONSTRUCTOR(ELF, "PKvm",   makes_elf, 0, MADE, DATA, SIZE)
CONSTRUCTOR(ELF, "RSi",    makes_elf, 0, MADE, STREAM)
CONSTRUCTOR(ELF, "RKSt17basic_string_viewIcSt11char_traitsIcEE", makes_elf, 0, MADE, VIEW)
CONSTRUCTOR(MODULE, AN_ELF,          makes_module, 0, MADE, OTHER)
CONSTRUCTOR(MODULE, AN_ELF A_STRING, makes_module, 0, MADE, OTHER, STRING)
CONSTRUCTOR(CONTEXT, A_DEVICE A_UUID "NS0_11access_modeE",
            makes_context, 0, MADE, OWNER, UUID, ACCESS)
CONSTRUCTOR(CONTEXT, A_DEVICE A_UUID A_NUMBERS_MAP("SD_"),
            makes_context, 0, MADE, OWNER, UUID, NUMBERS_MAP)
CONSTRUCTOR(CONTEXT, A_DEVICE A_UUID A_TEXTS_MAP("SD_"),
            makes_context, 0, MADE, OWNER, UUID, TEXTS_MAP)
CONSTRUCTOR(CONTEXT, A_DEVICE AN_ELF,
            makes_context, 0, MADE, OWNER, OTHER)
CONSTRUCTOR(CONTEXT, A_DEVICE AN_ELF A_NUMBERS_MAP("SD_") "NS0_11access_modeE",
            makes_context, 0, MADE, OWNER, OTHER, NUMBERS_MAP, ACCESS)
CONSTRUCTOR(CONTEXT, A_DEVICE AN_ELF A_TEXTS_MAP("SD_") "NS0_11access_modeE",
            makes_context, 0, MADE, OWNER, OTHER, TEXTS_MAP, ACCESS)
CONSTRUCTOR(CONTEXT, A_DEVICE A_NUMBERS_MAP("SA_") "NS0_11access_modeE",
            makes_context, 0, MADE, OWNER, NUMBERS_MAP, ACCESS)
CONSTRUCTOR(CONTEXT, A_DEVICE A_TEXTS_MAP("SA_") "NS0_11access_modeE",
            makes_context, 0, MADE, OWNER, TEXTS_MAP, ACCESS)
METHOD(CONTEXT_PREFIX "10add_configE" AN_ELF, "xrt::hw_context::add_config",
       adds_config, 0, SELF, OTHER)
METHOD(CONTEXT_PREFIX "10update_qosE" A_NUMBERS_MAP("S7_"), "xrt::hw_context::update_qos",
       updates_qos, 0, SELF, NUMBERS_MAP)

/* Kernels */
CONSTRUCTOR(KERNEL, A_DEVICE A_UUID A_STRING "NS0_14cu_access_modeE",
            makes_kernel, KERNEL_ON_DEVICE, MADE, OWNER, UUID, STRING, ACCESS)
CONSTRUCTOR(KERNEL, A_DEVICE A_UUID A_STRING "b",
            makes_kernel, KERNEL_ON_DEVICE, MADE, OWNER, UUID, STRING, EXCLUSIVE)
CONSTRUCTOR(KERNEL, "Pv" A_UUID A_STRING "NS0_14cu_access_modeE",
            makes_kernel, KERNEL_ON_DEVICE, MADE, OWNER_HANDLE, UUID, STRING, ACCESS)
CONSTRUCTOR(KERNEL, A_CONTEXT A_STRING,
            makes_kernel, KERNEL_IN_XCLBIN, MADE, OWNER, STRING)
CONSTRUCTOR(EXT_KERNEL, A_CONTEXT "RKNS_6moduleE" A_STRING,
            makes_kernel, KERNEL_WITH_MODULE, MADE, OWNER, OTHER, STRING)
CONSTRUCTOR(EXT_KERNEL, A_CONTEXT A_STRING,
            makes_kernel, KERNEL_IN_ELF, MADE, OWNER, STRING)
C_CALL(xrtPLKernelOpen, RETURNS_HANDLE,
       makes_kernel, KERNEL_ON_DEVICE | KERNEL_IS_SHARED, OWNER_HANDLE, UUID, TEXT)
C_CALL(xrtPLKernelOpenExclusive, RETURNS_HANDLE,
       makes_kernel, KERNEL_ON_DEVICE, OWNER_HANDLE, UUID, TEXT)
C_CALL(xrtKernelClose, RETURNS_ERROR, closes_handle, EVENT_KERNEL, SELF_HANDLE)

/* Making buffers */
CONSTRUCTOR(BO, A_DEVICE "mj",              makes_buffer, BUFFER_PLAIN, MADE, OWNER, SIZE, GROUP)
CONSTRUCTOR(BO, A_DEVICE "mNS0_5flagsEj",   makes_buffer, BUFFER_PLAIN, MADE, OWNER, SIZE, FLAGS, GROUP)
CONSTRUCTOR(BO, A_DEVICE "Pvmj",            makes_buffer, BUFFER_PLAIN, MADE, OWNER, DATA, SIZE, GROUP)
CONSTRUCTOR(BO, A_DEVICE "PvmNS0_5flagsEj", makes_buffer, BUFFER_PLAIN, MADE, OWNER, DATA, SIZE, FLAGS, GROUP)
CONSTRUCTOR(BO, A_CONTEXT "mj",              makes_buffer, BUFFER_PLAIN, MADE, OWNER, SIZE, GROUP)
CONSTRUCTOR(BO, A_CONTEXT "mNS0_5flagsEj",   makes_buffer, BUFFER_PLAIN, MADE, OWNER, SIZE, FLAGS, GROUP)
CONSTRUCTOR(BO, A_CONTEXT "Pvmj",            makes_buffer, BUFFER_PLAIN, MADE, OWNER, DATA, SIZE, GROUP)
CONSTRUCTOR(BO, A_CONTEXT "PvmNS0_5flagsEj", makes_buffer, BUFFER_PLAIN, MADE, OWNER, DATA, SIZE, FLAGS, GROUP)
CONSTRUCTOR(BO, "PvmNS0_5flagsEj",    makes_buffer, BUFFER_PLAIN, MADE, OWNER_HANDLE, SIZE, FLAGS, GROUP)
CONSTRUCTOR(BO, "PvS1_mNS0_5flagsEj", makes_buffer, BUFFER_PLAIN, MADE, OWNER_HANDLE, DATA, SIZE, FLAGS, GROUP)
C_CALL(xrtBOAlloc,        RETURNS_HANDLE, makes_buffer, BUFFER_PLAIN, OWNER_HANDLE, SIZE, WIDE_FLAGS, GROUP)
C_CALL(xrtBOAllocUserPtr, RETURNS_HANDLE, makes_buffer, BUFFER_PLAIN, OWNER_HANDLE, DATA, SIZE, WIDE_FLAGS, GROUP)
CONSTRUCTOR(EXT_BO, A_DEVICE "m",                     makes_buffer, BUFFER_EXTENDED, MADE, OWNER, SIZE)
CONSTRUCTOR(EXT_BO, A_DEVICE "mNS1_11access_modeE",   makes_buffer, BUFFER_EXTENDED, MADE, OWNER, SIZE, WIDE_FLAGS)
CONSTRUCTOR(EXT_BO, A_DEVICE "Pvm",                   makes_buffer, BUFFER_EXTENDED, MADE, OWNER, DATA, SIZE)
CONSTRUCTOR(EXT_BO, A_DEVICE "PvmNS1_11access_modeE", makes_buffer, BUFFER_EXTENDED, MADE, OWNER, DATA, SIZE, WIDE_FLAGS)
CONSTRUCTOR(EXT_BO, A_CONTEXT "m",                    makes_buffer, BUFFER_EXTENDED, MADE, OWNER, SIZE)
CONSTRUCTOR(EXT_BO, A_CONTEXT "mNS1_11access_modeE",  makes_buffer, BUFFER_EXTENDED, MADE, OWNER, SIZE, WIDE_FLAGS)
CONSTRUCTOR(BO, "RKS0_mm",            makes_sub_buffer, 0, MADE, OTHER, SIZE, OFFSET)
C_CALL(xrtBOSubAlloc, RETURNS_HANDLE, makes_sub_buffer, 0, OTHER_HANDLE, SIZE, OFFSET)
CONSTRUCTOR(BO, A_DEVICE "i",                   imports_buffer, 0, MADE, OWNER)
CONSTRUCTOR(BO, A_DEVICE "NS_8pid_typeEi",      imports_buffer, 0, MADE, OWNER)
CONSTRUCTOR(BO, "Pvi",                          imports_buffer, 0, MADE, OWNER_HANDLE)
CONSTRUCTOR(BO, "PvNS_8pid_typeEi",             imports_buffer, 0, MADE, OWNER_HANDLE)
CONSTRUCTOR(EXT_BO, A_DEVICE "NS_8pid_typeEi",  imports_buffer, 0, MADE, OWNER)
CONSTRUCTOR(EXT_BO, A_CONTEXT "NS_8pid_typeEi", imports_buffer, 0, MADE, OWNER)
C_CALL(xrtBOImport, RETURNS_HANDLE,             imports_buffer, 0, OWNER_HANDLE)
MAKER("_ZNK3xrt3run22get_ctrl_scratchpad_boEv", "xrt::run::get_ctrl_scratchpad_bo",
      gets_scratchpad, 0, MADE, SELF)
METHOD("_ZNK3xrt2bo7addressEv", "xrt::bo::address", gets_address, 0, SELF)
C_CALL(xrtBOAddress, RETURNS_VALUE,                 gets_address, 0, SELF_HANDLE)

/* Filling and moving buffers */
METHOD(BO_PREFIX "4syncE18xclBOSyncDirectionmm", "xrt::bo::sync", syncs, 0, SELF, NUMBER, SIZE, OFFSET)
METHOD(BO_PREFIX "5writeEPKvmm",    "xrt::bo::write", writes, 0, SELF, DATA, SIZE, OFFSET)
METHOD(BO_PREFIX "4readEPvmm",      "xrt::bo::read",  reads,  0, SELF, DATA, SIZE, OFFSET)
METHOD(BO_PREFIX "4copyERKS0_mmm",  "xrt::bo::copy",  copies, 0, SELF, OTHER, SIZE, SOURCE_OFFSET, OFFSET)
C_CALL(xrtBOSync,  RETURNS_ERROR, syncs,  0, SELF_HANDLE, NUMBER, SIZE, OFFSET)
C_CALL(xrtBOWrite, RETURNS_ERROR, writes, 0, SELF_HANDLE, DATA, SIZE, OFFSET)
C_CALL(xrtBORead,  RETURNS_ERROR, reads,  0, SELF_HANDLE, DATA, SIZE, OFFSET)
C_CALL(xrtBOCopy,  RETURNS_ERROR, copies, 0, SELF_HANDLE, OTHER_HANDLE, SIZE, OFFSET, SOURCE_OFFSET)

/* Runs and runlists; variadic.c has xrtRunSetArg, xrtRunUpdateArg and xrtKernelRun */
CONSTRUCTOR(RUN, "RKNS_6kernelE",   makes_run, 0, MADE, OTHER)
C_CALL(xrtRunOpen,  RETURNS_HANDLE, makes_run, 0, OTHER_HANDLE)
C_CALL(xrtRunClose, RETURNS_ERROR,  closes_handle, EVENT_RUN, SELF_HANDLE)
METHOD(RUN_PREFIX "16set_arg_at_indexEiPKvm", "xrt::run::set_arg",
       sets_scalar, 0, SELF, NUMBER, DATA, SIZE)
METHOD(RUN_PREFIX "16set_arg_at_indexEiRKNS_2boE", "xrt::run::set_arg",
       sets_buffer, 0, SELF, NUMBER, OTHER)
METHOD(RUN_PREFIX "19update_arg_at_indexEiPKvm", "xrt::run::update_arg",
       sets_scalar, ARGUMENT_IS_UPDATE, SELF, NUMBER, DATA, SIZE)
METHOD(RUN_PREFIX "19update_arg_at_indexEiRKNS_2boE", "xrt::run::update_arg",
       sets_buffer, ARGUMENT_IS_UPDATE, SELF, NUMBER, OTHER)
HOOK("_Z13xrtRunSetArgVPviPKvm", "xrtRunSetArgV", RETURNS_ERROR,
     sets_scalar, 0, SELF_HANDLE, NUMBER, DATA, SIZE)
HOOK("_Z16xrtRunUpdateArgVPviPKvm", "xrtRunUpdateArgV", RETURNS_ERROR,
     sets_scalar, ARGUMENT_IS_UPDATE, SELF_HANDLE, NUMBER, DATA, SIZE)
METHOD("_ZNK3xrt3run14get_ert_packetEv", "xrt::run::get_ert_packet", gets_packet, 0, SELF)
CONSTRUCTOR(RUNLIST, A_CONTEXT, makes_runlist, 0, MADE, OWNER)
METHOD(RUNLIST_PREFIX "3addERKNS_3runE", "xrt::runlist::add",   adds_run, 0, SELF, OTHER)
METHOD(RUNLIST_PREFIX "3addEONS_3runE",  "xrt::runlist::add",   adds_run, 0, SELF, OTHER)
METHOD(RUNLIST_PREFIX "5resetEv",        "xrt::runlist::reset", resets_runlist, 0, SELF)

/* Frames */
METHOD(RUN_PREFIX "5startEv",       "xrt::run::start",       starts, EVENT_RUN, SELF)
METHOD(RUNLIST_PREFIX "7executeEv", "xrt::runlist::execute", starts, EVENT_RUNLIST, SELF)
C_CALL(xrtRunStart, RETURNS_ERROR,                           starts, EVENT_RUN, SELF_HANDLE)
METHOD("_ZNK3xrt3run4waitE" A_DURATION,     "xrt::run::wait",      waits, WAIT_PLAIN, SELF, DURATION)
METHOD("_ZNK3xrt3run5wait2E" A_DURATION,    "xrt::run::wait2",     waits, WAIT_THROWING, SELF, DURATION)
METHOD("_ZNK3xrt7runlist4waitE" A_DURATION, "xrt::runlist::wait",  waits, WAIT_THROWING, SELF, DURATION)
METHOD("_ZNK3xrt3run5stateEv",                   "xrt::run::state",     waits, WAIT_POLL, SELF)
METHOD("_ZNK3xrt7runlist5stateEv",               "xrt::runlist::state", waits, WAIT_POLL, SELF)
METHOD("_ZNK3xrt7runlist4pollEv",                "xrt::runlist::poll",  polls_done, WAIT_POLL, SELF)
METHOD(RUN_PREFIX "5abortEv",                    "xrt::run::abort",     waits, WAIT_ABORT, SELF)
C_CALL(xrtRunWait,    RETURNS_VALUE, waits, WAIT_PLAIN, SELF_HANDLE)
C_CALL(xrtRunWaitFor, RETURNS_VALUE, waits, WAIT_PLAIN, SELF_HANDLE, MILLISECONDS)
C_CALL(xrtRunState,   RETURNS_VALUE, waits, WAIT_POLL, SELF_HANDLE)
METHOD(RUN_PREFIX "12add_callbackE13ert_cmd_stateSt8functionIFvPKvS1_PvEES5_",
       "xrt::run::add_callback", adds_callback, 0, SELF, NUMBER)
C_CALL(xrtRunSetCallback, RETURNS_ERROR, adds_callback, 0, SELF_HANDLE, NUMBER)

/* Calls that affect a run and cannot be replayed. A setting could name a file or a plug-in, and a
 * recording must not make a replay write or run one. */
METHOD("_ZN3xrt3ini3setE" A_STRING "S8_", "xrt::ini::set", is_gap, 0, STRING)
METHOD("_ZN3xrt3ini3setE" A_STRING "j",   "xrt::ini::set", is_gap, 0, STRING)
C_CALL(xrtIniStringSet, RETURNS_VALUE, is_gap, 0, TEXT)
C_CALL(xrtIniUintSet,   RETURNS_VALUE, is_gap, 0, TEXT)
GAP(DEVICE_PREFIX "5resetEv",                               "xrt::device::reset")
GAP(KERNEL_PREFIX "14write_registerEjj",                    "xrt::kernel::write_register")
GAP(RUN_PREFIX "5startERKNS_9autostartE",                   "xrt::run::start with autostart")
GAP(RUN_PREFIX "4stopEv",                                   "xrt::run::stop")
GAP(RUN_PREFIX "11submit_waitERKNS_5fenceE",                "xrt::run::submit_wait")
GAP(RUN_PREFIX "13submit_signalERKNS_5fenceE",              "xrt::run::submit_signal")
GAP(RUN_PREFIX "23set_dtrace_control_fileE" A_STRING,       "xrt::run::set_dtrace_control_file")
GAP(BO_PREFIX "13export_bufferEv",                          "xrt::bo::export_buffer")
MAKER_GAP(BO_PREFIX "5asyncE18xclBOSyncDirectionmm",        "xrt::bo::async")
GAP("_ZN3xrt3aie2bo4syncE" A_STRING "18xclBOSyncDirectionmm",  "xrt::aie::bo::sync")
MAKER_GAP("_ZN3xrt3aie2bo5asyncE" A_STRING "18xclBOSyncDirectionmm", "xrt::aie::bo::async")
GAP("_ZN3xrt3aie6device11reset_arrayEv",                    "xrt::aie::device::reset_array")
GAP("_ZN3xrt3aie10hw_context11reset_arrayEv",               "xrt::aie::hw_context::reset_array")
GAP("_ZN3xrt3aie6device13write_aie_regEitttjj",             "xrt::aie::device::write_aie_reg")
GAP("_ZN3xrt3aie6device13write_aie_memEitttjRKSt6vectorIcSaIcEE", "xrt::aie::device::write_aie_mem")
CONSTRUCTOR(BO, "Pv17xcl_buffer_handle",                           is_gap, 0, NO_MORE)
CONSTRUCTOR(IP, A_CONTEXT A_STRING,                                is_gap, 0, NO_MORE)
CONSTRUCTOR(IP, A_DEVICE A_UUID A_STRING,                          is_gap, 0, NO_MORE)
CONSTRUCTOR(MAILBOX, "RKNS_3runE",                                 is_gap, 0, NO_MORE)
CONSTRUCTOR(GRAPH, A_CONTEXT A_STRING "NS0_11access_modeE",        is_gap, 0, NO_MORE)
CONSTRUCTOR(GRAPH, A_DEVICE A_UUID A_STRING "NS0_11access_modeE",  is_gap, 0, NO_MORE)
CONSTRUCTOR(AIE_BUFFER, A_CONTEXT A_STRING,                        is_gap, 0, NO_MORE)
CONSTRUCTOR(AIE_BUFFER, A_DEVICE A_UUID A_STRING,                  is_gap, 0, NO_MORE)
C_GAP(xrtDeviceLoadXclbinUUID)
C_GAP(xrtKernelWriteRegister)
C_GAP(xrtBOExport)
C_GAP(xrtBOAllocFromXcl)
C_GAP(xrtAIEDeviceOpen)
C_GAP(xrtAIEDeviceOpenExclusive)
C_GAP(xrtAIEDeviceOpenShared)
C_GAP(xrtAIEResetArray)
C_GAP(xrtAIESyncBO)
C_GAP(xrtResetAIEArray)
C_GAP(xrtSyncBOAIE)
C_GAP(xrtGraphOpen)
C_GAP(xrtGraphOpenExclusive)
C_GAP(xrtGraphOpenShared)
GAP("_Z14xrtSyncBOAIENBPvS_PKc18xclBOSyncDirectionmm", "xrtSyncBOAIENB")

/* XRT's runner works inside the library, and its OpenCL and HIP libraries use private functions. */
#define RUNNER_DEVICE "RKN3xrt6deviceE" A_STRING
CONSTRUCTOR(RUNNER, RUNNER_DEVICE,                                       is_gap, 0, NO_MORE)
CONSTRUCTOR(RUNNER, RUNNER_DEVICE "SC_",                                 is_gap, 0, NO_MORE)
CONSTRUCTOR(RUNNER, RUNNER_DEVICE "RKNS_9artifacts10repositoryE",        is_gap, 0, NO_MORE)
CONSTRUCTOR(RUNNER, RUNNER_DEVICE "SC_RKNS_9artifacts10repositoryE",     is_gap, 0, NO_MORE)
CONSTRUCTOR(RUNNER, RUNNER_DEVICE "RKNSt10filesystem7__cxx114pathE",     is_gap, 0, NO_MORE)
CONSTRUCTOR(RUNNER, RUNNER_DEVICE "SC_RKNSt10filesystem7__cxx114pathE",  is_gap, 0, NO_MORE)
GAP(RUNNER_PREFIX "7executeEv", RUNNER_NAME)
GAP("_ZN8xrt_core10kernel_int16set_arg_at_indexERKN3xrt3runEmPKvm", "XRT's private set_arg_at_index")
MAKER_GAP("_ZN8xrt_core10kernel_int5cloneERKN3xrt3runE",            "XRT's private clone of a run")
GAP("_ZN8xrt_core10kernel_int7set_cusERN3xrt3runERKSt6bitsetILm128EE", "XRT's private set_cus")
// clang-format on
