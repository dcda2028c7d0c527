file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(accel STATIC ${sources})
target_link_libraries(accel PUBLIC store)
