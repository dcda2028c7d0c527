file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(io STATIC ${sources})
target_link_libraries(io PUBLIC store)
# The trace's loops over columns are worth vectorising.
set_source_files_properties(trace.c PROPERTIES COMPILE_OPTIONS $<$<NOT:$<BOOL:${WEFT_SANITIZE}>>:-O3>)
