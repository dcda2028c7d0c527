add_folders(base_safe . containers os text)
target_link_libraries(base_safe PUBLIC arch_safe Threads::Threads ${CMAKE_DL_LIBS})

add_folders(base app app/child app/files)
target_link_libraries(base PUBLIC base_safe)
