add_library(replay STATIC replacements.c replay.c runtime.c)
target_link_libraries(replay PUBLIC accel)

# The child that runs XRT. It finds XRT at run time, so it builds without it.
add_executable(weft-replayer
    replacements.c player/arguments.c player/edge.cpp player/frames.c player/images.c player/main.c
    player/objects.c player/player.c player/settings.c player/threads.c player/transfers.c
    player/variation.c player/verifier.c player/xrt.c)
target_link_libraries(weft-replayer PRIVATE accel Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(weft-replayer PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
install(TARGETS weft-replayer DESTINATION lib/weft)
