add_folders(storage_safe record record/uring)
target_link_libraries(storage_safe PUBLIC store_safe)
# The trace's loops over columns are worth vectorising.
set_source_files_properties(record/trace.c PROPERTIES
                            COMPILE_OPTIONS $<$<NOT:$<BOOL:${WEFT_SANITIZE}>>:-O3>)

add_folders(storage counters read read/gaps select findings transform)
target_link_libraries(storage PUBLIC storage_safe stacks)
