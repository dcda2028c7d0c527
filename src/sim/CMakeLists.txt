add_folders(sim kernel map run)
pkg_check_modules(CGRAPH REQUIRED IMPORTED_TARGET libcgraph)
target_link_libraries(sim PUBLIC fabric PRIVATE PkgConfig::CGRAPH m)
set_source_files_properties(kernel/operations.c kernel/datatype.c PROPERTIES
                            COMPILE_OPTIONS "-ftree-vectorize;-fno-math-errno")
