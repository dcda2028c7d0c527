add_folders(replay . supervisor)
target_link_libraries(replay PUBLIC accel)

add_folders(storage_replay storage storage/plan storage/play storage/target)
target_link_libraries(storage_replay PUBLIC storage)

# The child that runs XRT. It finds XRT at run time, so it builds without it.
file(GLOB sources CONFIGURE_DEPENDS verify/*.c xrt/*.c xrt/*.cpp)
add_executable(weft-replayer ${sources})
target_link_libraries(weft-replayer PRIVATE replay)
# The libraries beside the chosen XRT come before those of the compiler's prefix.
target_link_options(weft-replayer PRIVATE -Wl,--enable-new-dtags)
set_target_properties(weft-replayer PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
install(TARGETS weft-replayer DESTINATION lib/weft)
