# zstd is linked statically: the probe may need nothing but libc, and loading it costs each process.
find_library(ZSTD_ARCHIVE libzstd.a REQUIRED)
find_path(XXHASH_INCLUDE xxhash.h REQUIRED)

add_library(store STATIC
    blob_reader.c blob_writer.c chunk.c chunk_file.c destination.c gaps.c hash.c job.c notes.c recording.c
    scan.c spool.c stream.c sweep.c table.c)
target_include_directories(store SYSTEM PRIVATE ${XXHASH_INCLUDE})
target_link_libraries(store PUBLIC base PRIVATE ${ZSTD_ARCHIVE})
