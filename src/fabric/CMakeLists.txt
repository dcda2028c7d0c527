file(GLOB sources CONFIGURE_DEPENDS *.c flow/*.c)
add_library(fabric STATIC ${sources})
target_link_libraries(fabric PUBLIC store m)
# Their loops over a block's columns are worth vectorising.
set_source_files_properties(block.c counts.c PROPERTIES
                            COMPILE_OPTIONS $<$<NOT:$<BOOL:${WEFT_SANITIZE}>>:-O3>)
