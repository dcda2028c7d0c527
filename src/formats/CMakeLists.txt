add_library(formats STATIC aie_elf/aie_elf.c aie_elf/control_code.c aie_elf/elf_file.c
            npy/npy.c uuid.c xclbin/metadata.c xclbin/xclbin.c)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)
target_link_libraries(formats PUBLIC sim PRIVATE PkgConfig::XXHASH)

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
