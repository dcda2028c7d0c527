file(GLOB sources CONFIGURE_DEPENDS */*.c */*/*.c)
# XRT's calls are taken as machine words, for which arch/ must know the processor's conventions.
if(NOT IS_DIRECTORY ${PROJECT_SOURCE_DIR}/src/arch/${CMAKE_SYSTEM_PROCESSOR})
    message(NOTICE "weft: leaving out the recording and replay of XRT, which need x86-64 or AArch64")
    list(FILTER sources EXCLUDE REGEX "/xrt/(symbols|variadic).c$")
endif()
add_library(weft-probe MODULE ${sources})
target_link_libraries(weft-probe PRIVATE storage_safe launch_safe)
# Calls are bound at load time, because binding one later is unsafe in a signal handler.
target_link_options(weft-probe PRIVATE -Wl,--exclude-libs,ALL,--no-undefined,-z,now,-z,nodelete,-z,noseparate-code,--sort-section=alignment)
target_link_options(weft-probe PUBLIC -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/versions.map)
target_compile_options(weft-probe PRIVATE -ftls-model=initial-exec -U_FORTIFY_SOURCE -fno-tree-slp-vectorize
                       -include ${CMAKE_CURRENT_SOURCE_DIR}/loader/libc.h)
# These run before a sanitizer has started.
set_source_files_properties(loader/asan.c loader/binding.c loader/interposers.c loader/libc.c loader/loads.c loader/object.c
                            PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)
install(TARGETS weft-probe DESTINATION lib/weft)

# The probe loads this once a program has called XRT, so other programs never get libstdc++.
add_library(weft-xrt-edge MODULE xrt/edge.cpp)
install(TARGETS weft-xrt-edge DESTINATION lib/weft)
