file(GLOB sources CONFIGURE_DEPENDS *.c aie_elf/*.c data/*.c loom/*.c npy/*.c xclbin/*.c)
add_library(formats STATIC ${sources})
pkg_check_modules(YAJL REQUIRED IMPORTED_TARGET yajl)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)
target_link_libraries(formats PUBLIC sim PRIVATE PkgConfig::XXHASH PkgConfig::YAJL)

# Apart from the rest, which the software device links, because it needs more libraries.
find_package(ZLIB REQUIRED)
find_package(BZip2 REQUIRED)
file(GLOB darshan_sources CONFIGURE_DEPENDS darshan/*.c)
add_library(darshan STATIC ${darshan_sources})
target_link_libraries(darshan PUBLIC io PRIVATE ZLIB::ZLIB BZip2::BZip2)
# Optional: it inflates about three times as fast as zlib.
pkg_check_modules(ISAL IMPORTED_TARGET libisal)
if(ISAL_FOUND)
    target_link_libraries(darshan PRIVATE PkgConfig::ISAL)
    target_compile_definitions(darshan PRIVATE HAVE_ISAL)
endif()

add_library(perfetto STATIC perfetto/perfetto.c perfetto/cycles.c)
target_link_libraries(perfetto PUBLIC timeline formats)

file(GLOB waveform_sources CONFIGURE_DEPENDS waveform/*.c)
add_library(waveform STATIC ${waveform_sources})
target_link_libraries(waveform PUBLIC formats PRIVATE ZLIB::ZLIB)

file(GLOB xrt_sources CONFIGURE_DEPENDS xrt/*.c)
add_library(replay_json STATIC ${xrt_sources})
target_link_libraries(replay_json PUBLIC accel formats PRIVATE PkgConfig::YAJL)
