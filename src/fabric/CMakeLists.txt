add_folders(fabric trace read flow analysis)
target_link_libraries(fabric PUBLIC launch m)
# Their loops over a block's columns are worth vectorising.
set_source_files_properties(trace/block.c trace/counts.c PROPERTIES
                            COMPILE_OPTIONS $<$<NOT:$<BOOL:${WEFT_SANITIZE}>>:-O3>)
