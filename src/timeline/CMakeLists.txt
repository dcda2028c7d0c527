add_folders(timeline .)
target_link_libraries(timeline PUBLIC storage accel)
