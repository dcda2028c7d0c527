file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(sim STATIC ${sources})
pkg_check_modules(CGRAPH REQUIRED IMPORTED_TARGET libcgraph)
target_link_libraries(sim PUBLIC fabric PRIVATE PkgConfig::CGRAPH m)
set_source_files_properties(operations.c datatype.c PROPERTIES
                            COMPILE_OPTIONS "-ftree-vectorize;-fno-math-errno")
