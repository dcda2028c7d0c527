add_folders(accel record model analysis cut)
target_link_libraries(accel PUBLIC stacks)
