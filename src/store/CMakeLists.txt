# These are linked statically: the probe may need nothing but libc, and loading one costs each process.
find_library(ZSTD_ARCHIVE libzstd.a REQUIRED)
find_library(INIH_ARCHIVE libinih.a REQUIRED)
find_path(XXHASH_INCLUDE xxhash.h REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(store STATIC ${sources})
target_include_directories(store SYSTEM PRIVATE ${XXHASH_INCLUDE})
target_link_libraries(store PUBLIC base PRIVATE ${ZSTD_ARCHIVE} ${INIH_ARCHIVE})
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64" AND NOT WEFT_PORTABLE)
    set_source_files_properties(hash_vector.c PROPERTIES COMPILE_OPTIONS -mavx2)
    target_compile_definitions(store PRIVATE HAVE_AVX2)
endif()
set_source_files_properties(blob.c PROPERTIES COMPILE_OPTIONS -ftree-vectorize)
