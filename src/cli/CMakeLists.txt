# One file or folder per command: a new one needs only its row in commands.c.
add_folders(cli . common convert diff help info replay sim)
target_link_libraries(cli PUBLIC tables tracer replay storage_replay report graph perfetto device_launch)
add_executable(weft programs/weft.c)
target_link_libraries(weft PRIVATE cli)
install(TARGETS weft DESTINATION bin)

add_executable(weft-keeper programs/keeper.c)
target_link_libraries(weft-keeper PRIVATE storage_safe launch)
set_target_properties(weft-keeper PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
install(TARGETS weft-keeper DESTINATION lib/weft)

# Under these names weft stands in for Darshan's library and parsers, and for XRT's replayer. They have a folder of their own, so that a
# user chooses whether to put them on PATH.
set(drop_in ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/drop-in)
file(MAKE_DIRECTORY ${drop_in})
foreach(name darshan-parser darshan-dxt-parser xrt-replay)
    file(CREATE_LINK ../../../bin/weft ${drop_in}/${name} SYMBOLIC)
endforeach()
foreach(name libdarshan.so libdarshan.so.0)
    file(CREATE_LINK ../libweft-probe.so ${drop_in}/${name} SYMBOLIC)
endforeach()
if(NOT SKBUILD) # a wheel cannot hold links
    install(DIRECTORY ${drop_in} DESTINATION lib/weft)
endif()

add_custom_command(TARGET weft POST_BUILD VERBATIM
                   COMMAND ${PROJECT_SOURCE_DIR}/tools/write-manual.sh ${CMAKE_BINARY_DIR}/share
                           ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:weft>)
install(DIRECTORY ${CMAKE_BINARY_DIR}/share DESTINATION .)
