# The libraries behind include/weft. Each exports only the names that its map lists.
function(add_public_library name short_name description)
    add_library(lib${name} SHARED ${ARGN})
    set(map ${CMAKE_CURRENT_SOURCE_DIR}/${name}.map)
    target_link_options(lib${name} PRIVATE -Wl,--version-script=${map},--no-undefined)
    target_include_directories(lib${name} INTERFACE $<INSTALL_INTERFACE:include>)
    set_target_properties(lib${name} PROPERTIES OUTPUT_NAME ${name} EXPORT_NAME ${short_name}
                          SOVERSION 1 C_VISIBILITY_PRESET default LINK_DEPENDS ${map}
                          LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib)
    configure_file(library.pc.in ${CMAKE_BINARY_DIR}/lib/pkgconfig/${name}.pc @ONLY)
    install(TARGETS lib${name} EXPORT weft DESTINATION lib)
    install(FILES ${CMAKE_BINARY_DIR}/lib/pkgconfig/${name}.pc DESTINATION lib/pkgconfig)
endfunction()

add_public_library(weft weft "Streams the tables of recordings, logs and traces"
                   weft.c turn.c query.c arrow_arrays.c arrow_batch.c arrow_stream.c)
target_link_libraries(libweft PRIVATE tables)
add_public_library(weft-trace trace "Writes cycle traces from any simulator" trace.c)
target_link_libraries(libweft-trace PRIVATE fabric)
add_public_library(weft-fabric fabric "A dataflow fabric as a device on a simulated bus"
                   fabric.c bus_device.c)
target_link_libraries(libweft-fabric PRIVATE sim)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(weft-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT weft NAMESPACE weft:: FILE weft-config.cmake DESTINATION lib/cmake/weft)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/weft-config-version.cmake DESTINATION lib/cmake/weft)

file(CREATE_LINK ${CMAKE_SOURCE_DIR}/include ${CMAKE_BINARY_DIR}/include SYMBOLIC)
