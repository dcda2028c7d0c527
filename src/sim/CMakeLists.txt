add_folders(sim kernel map run)
target_link_libraries(sim PUBLIC fabric PRIVATE m)
set_source_files_properties(kernel/operations.c kernel/datatype.c PROPERTIES
                            COMPILE_OPTIONS "-ftree-vectorize;-fno-math-errno")
