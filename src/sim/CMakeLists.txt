add_library(sim STATIC datatype.c dot.c dot_graph.c dot_text.c evaluate.c image.c kernel.c
            operations.c)
pkg_check_modules(CGRAPH REQUIRED IMPORTED_TARGET libcgraph)
target_link_libraries(sim PUBLIC base PRIVATE PkgConfig::CGRAPH m)
set_source_files_properties(operations.c datatype.c PROPERTIES
                            COMPILE_OPTIONS "-ftree-vectorize;-fno-math-errno")
