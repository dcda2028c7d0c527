# These are linked statically: the probe may need nothing but libc, and loading one costs each process.
find_library(ZSTD_ARCHIVE libzstd.a REQUIRED)
find_library(INIH_ARCHIVE libinih.a REQUIRED)
find_path(XXHASH_INCLUDE xxhash.h REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(store STATIC ${sources})
target_include_directories(store SYSTEM PRIVATE ${XXHASH_INCLUDE})
target_link_libraries(store PUBLIC base PRIVATE ${ZSTD_ARCHIVE} ${INIH_ARCHIVE})
