# A made-up storage library, a program for it, and the probe with one more file.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_library(tape SHARED tape.c)
set_target_properties(tape PROPERTIES C_VISIBILITY_PRESET default)
add_executable(backup backup.c)
target_link_libraries(backup PRIVATE tape)
target_compile_options(backup PRIVATE -g)

add_library(probe-with-tape MODULE wrappers.c $<TARGET_OBJECTS:weft-probe>)
add_dependencies(probe-with-tape weft-probe)
foreach(property COMPILE_OPTIONS LINK_OPTIONS LINK_LIBRARIES)
    get_target_property(value weft-probe ${property})
    set_target_properties(probe-with-tape PROPERTIES ${property} "${value}")
endforeach()
