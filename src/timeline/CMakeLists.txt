file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(timeline STATIC ${sources})
target_link_libraries(timeline PUBLIC io accel)
