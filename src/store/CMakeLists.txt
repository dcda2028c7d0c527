# Linked statically: the probe may need nothing but libc, and loading a library costs each process.
find_library(ZSTD_ARCHIVE libzstd.a REQUIRED)

add_folders(store_safe format write)
target_link_libraries(store_safe PUBLIC base_safe PRIVATE ${ZSTD_ARCHIVE} Threads::Threads)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64" AND NOT WEFT_PORTABLE)
    set_source_files_properties(format/hash_vector.c PROPERTIES COMPILE_OPTIONS -mavx2)
    target_compile_definitions(store_safe PRIVATE HAVE_AVX2)
endif()
set_source_files_properties(format/blob.c PROPERTIES COMPILE_OPTIONS -ftree-vectorize)

add_folders(store read)
target_link_libraries(store PUBLIC store_safe base)
