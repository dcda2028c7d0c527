if(WEFT_SANITIZE)
    target_sources(weft-probe PRIVATE ${CMAKE_CURRENT_SOURCE_DIR}/sanitizers/options.c)
    add_library(sanitizer-first SHARED sanitizers/first.c)
    target_link_options(sanitizer-first PRIVATE -Wl,-z,initfirst)
    target_link_libraries(weft-probe PRIVATE -Wl,--no-as-needed sanitizer-first -Wl,--as-needed)
    # There the sanitizer does not see a vfork or a longjmp, and would leave the stack poisoned.
    target_compile_options(weft-probe PRIVATE --param=asan-stack=0 --param=asan-instrument-allocas=0)
endif()

if(WEFT_SANITIZE_THREADS)
    target_sources(weft-probe PRIVATE ${CMAKE_CURRENT_SOURCE_DIR}/sanitizers/threads.c)
    foreach(library weft-probe weft-device)
        target_sources(${library} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR}/sanitizers/buffers.c)
        target_link_options(${library} PRIVATE
                            -Wl,--wrap=packet_finish,--wrap=looks_after,--wrap=window_contents_take_final)
    endforeach()
endif()

# What the tests' programs link. With a sysroot, they run on its glibc and not on the system's.
add_library(test_libc INTERFACE)
target_link_libraries(test_libc INTERFACE Threads::Threads ${CMAKE_DL_LIBS} rt util)
if(WEFT_TEST_SYSROOT)
    file(GLOB loader ${WEFT_TEST_SYSROOT}/lib64/ld-linux*.so.*)
    target_link_options(test_libc INTERFACE
                        -Wl,--dynamic-linker=${loader},--disable-new-dtags,-rpath,${WEFT_TEST_SYSROOT}/lib64)
endif()

add_subdirectory(probe/daos)
add_subdirectory(probe/tape)
add_subdirectory(launch)

pkg_check_modules(CMOCKA IMPORTED_TARGET cmocka)
if(NOT CMOCKA_FOUND)
    message(NOTICE "No cmocka: leaving out the tests. `make deps` installs it.")
    return()
endif()
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tests)

add_subdirectory(fuzz)

# tests/FOLDER/NAME_test.c is a cmocka program that is linked with the library of src/FOLDER.
file(GLOB units CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.c)
foreach(unit ${units})
    get_filename_component(folder ${unit} DIRECTORY)
    get_filename_component(name ${unit} NAME_WE)
    add_executable(${name} ${unit})
    target_link_libraries(${name} PRIVATE ${folder} PkgConfig::CMOCKA test_libc)
endforeach()

# What the probe's own tests need, for the builds that run only those.
add_custom_target(probe-tests DEPENDS weft weft-keeper weft-probe weft-xrt-edge weft-device weft-replayer
                  stdio_cases_fortified failing_allocator dfs backup probe-with-tape)
if(TARGET cases-plugin-mpich)
    add_dependencies(probe-tests cases-plugin-mpich)
endif()

# tests/programs/npu/NAME.cpp is an ordinary XRT program for the NPU.
if(TARGET xrt_npu)
    file(GLOB programs CONFIGURE_DEPENDS programs/npu/*.cpp)
    foreach(program ${programs})
        get_filename_component(name ${program} NAME_WE)
        add_executable(${name} ${program})
        add_dependencies(probe-tests ${name})
        target_link_libraries(${name} PRIVATE xrt_npu)
        target_compile_options(${name} PRIVATE -O0 -g1)
    endforeach()
endif()

# tests/programs/system/NAME.c* is one for an Alveo card, linked with Debian 12's XRT 2.13.
find_library(XRT_NOOP_DEVICE libxrt_noop.so.2)
if(XRT_NOOP_DEVICE)
    file(GLOB programs CONFIGURE_DEPENDS programs/system/*.c*)
    foreach(program ${programs})
        get_filename_component(name ${program} NAME_WE)
        add_executable(${name} ${program})
        target_include_directories(${name} SYSTEM PRIVATE /usr/include/xrt)
        target_link_libraries(${name} PRIVATE xrt_coreutil uuid)
        target_compile_options(${name} PRIVATE -O0 -g1)
    endforeach()
    file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/tests/noop-xrt/lib)
    file(CREATE_LINK ${XRT_NOOP_DEVICE} ${CMAKE_BINARY_DIR}/tests/noop-xrt/lib/libxrt_noop.so.2
         SYMBOLIC)
endif()

# tests/programs/plain/NAME.c needs only libc.
file(GLOB programs CONFIGURE_DEPENDS programs/plain/*.c)
foreach(program ${programs})
    get_filename_component(name ${program} NAME_WE)
    add_executable(${name} ${program})
    add_dependencies(probe-tests ${name})
    target_link_libraries(${name} PRIVATE test_libc)
endforeach()
target_compile_options(stdio_cases PRIVATE -U_FORTIFY_SOURCE)
add_executable(stdio_cases_fortified programs/plain/stdio_cases.c)
target_link_libraries(stdio_cases_fortified PRIVATE test_libc)
target_compile_options(stdio_cases_fortified PRIVATE -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2)
# tests/programs/foreign has programs that the tests compile, as their users would.

add_executable(bus_player api/bus_player.c)
target_link_libraries(bus_player PRIVATE libweft-fabric)
add_executable(trace_writer api/trace_writer.c)
target_link_libraries(trace_writer PRIVATE libweft-trace)
add_executable(library_user api/library_user.c)
target_link_libraries(library_user PRIVATE libweft Threads::Threads)
add_library(failing_allocator MODULE probe/failing_allocator.c)
set_target_properties(failing_allocator PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tests)
