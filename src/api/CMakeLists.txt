# The libraries behind include/weft. Each exports only the names that its map lists.
function(add_public_library name description)
    add_library(weft-${name} SHARED ${ARGN})
    set(map ${CMAKE_CURRENT_BINARY_DIR}/${name}.map)
    file(WRITE ${map} "WEFT_1 { global: weft_${name}_*; local: *; };\n")
    target_link_options(weft-${name} PRIVATE -Wl,--version-script=${map},--no-undefined)
    set_target_properties(weft-${name} PROPERTIES SOVERSION 1 C_VISIBILITY_PRESET default
                          LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib)
    configure_file(library.pc.in ${CMAKE_BINARY_DIR}/lib/pkgconfig/weft-${name}.pc @ONLY)
    install(TARGETS weft-${name} DESTINATION lib)
    install(FILES ${CMAKE_BINARY_DIR}/lib/pkgconfig/weft-${name}.pc DESTINATION lib/pkgconfig)
endfunction()

add_public_library(trace "Writes cycle traces from any simulator" trace.c)
target_link_libraries(weft-trace PRIVATE fabric)
add_public_library(fabric "A dataflow fabric as a device on a simulated bus" fabric.c bus_device.c)
target_link_libraries(weft-fabric PRIVATE sim)

file(CREATE_LINK ${CMAKE_SOURCE_DIR}/include ${CMAKE_BINARY_DIR}/include SYMBOLIC)
