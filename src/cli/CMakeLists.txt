# One file per command: a new one needs only its row in main.c.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(weft ${sources})
target_link_libraries(weft PRIVATE replay report perfetto waveform darshan replay_json accel formats device_launch)
pkg_check_modules(YAJL REQUIRED IMPORTED_TARGET yajl)
target_link_libraries(weft PRIVATE PkgConfig::YAJL)
install(TARGETS weft DESTINATION bin)

# Under these names weft stands in for Darshan's parsers and XRT's replayer. They have a folder of their own, so that a
# user chooses whether to put them on PATH.
set(drop_in ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/drop-in)
file(MAKE_DIRECTORY ${drop_in})
foreach(name darshan-parser darshan-dxt-parser xrt-replay)
    file(CREATE_LINK ../../../bin/weft ${drop_in}/${name} SYMBOLIC)
endforeach()
install(DIRECTORY ${drop_in} DESTINATION lib/weft)
