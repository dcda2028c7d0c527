add_folders(launch_safe process)
target_link_libraries(launch_safe PUBLIC store_safe)

add_folders(launch read supervise)
target_link_libraries(launch PUBLIC launch_safe store)
