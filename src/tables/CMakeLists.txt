add_folders(tables .)
target_link_libraries(tables PUBLIC input)
