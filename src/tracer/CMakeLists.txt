add_folders(tracer .)
target_link_libraries(tracer PUBLIC storage)
