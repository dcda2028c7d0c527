file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(tables STATIC ${sources})
target_link_libraries(tables PUBLIC input)
