# A wheel and a conda package have it where Python looks. It always lies three folders below lib.
set(WEFT_PYTHON_FOLDER lib/weft/python CACHE STRING "Where the Python package is installed")
set(destination ${WEFT_PYTHON_FOLDER})
if(SKBUILD)
    set(destination ${SKBUILD_PLATLIB_DIR})
endif()

file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} weft_mark.py weft/*.py weft/py.typed)
foreach(file ${files})
    configure_file(${file} ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/python/${file} COPYONLY)
    get_filename_component(folder ${file} DIRECTORY)
    install(FILES ${file} DESTINATION ${destination}/${folder})
endforeach()

# Python reaches libweft's functions through this.
add_library(weft-python MODULE capsule.c)
target_link_options(weft-python PRIVATE -Wl,--no-as-needed)
target_link_libraries(weft-python PRIVATE libweft)
set_target_properties(weft-python PROPERTIES
                      INSTALL_RPATH "$ORIGIN/../../..;$ORIGIN/../lib" BUILD_WITH_INSTALL_RPATH ON
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/python/weft)
install(TARGETS weft-python DESTINATION ${destination}/weft)
