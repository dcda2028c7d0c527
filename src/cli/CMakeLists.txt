# One file per command: a new one needs only its row in main.c.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(weft ${sources})
target_link_libraries(weft PRIVATE replay io accel formats device_launch)
pkg_check_modules(YAJL REQUIRED IMPORTED_TARGET yajl)
target_link_libraries(weft PRIVATE PkgConfig::YAJL)
install(TARGETS weft DESTINATION bin)
