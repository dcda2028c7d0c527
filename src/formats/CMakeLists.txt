add_library(formats STATIC aie_elf/aie_elf.c aie_elf/control_code.c aie_elf/elf_file.c
            npy/npy.c uuid.c xclbin/metadata.c xclbin/xclbin.c)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)
target_link_libraries(formats PUBLIC sim PRIVATE PkgConfig::XXHASH)
