add_folders(report .)
find_package(ZLIB REQUIRED)
target_link_libraries(report PUBLIC timeline tables PRIVATE ZLIB::ZLIB)

# The page is built where its packages are installed. A source archive carries it ready-made.
set(web ${PROJECT_SOURCE_DIR}/web)
find_program(NODE node)
find_program(NPM npm)
if(SKBUILD AND NPM AND NOT EXISTS ${web}/node_modules AND NOT EXISTS ${web}/page.html)
    execute_process(COMMAND ${NPM} ci --silent --no-audit --no-fund --ignore-scripts
                    WORKING_DIRECTORY ${web})
endif()
if(NODE AND EXISTS ${web}/node_modules/esbuild)
    set(page ${CMAKE_CURRENT_BINARY_DIR}/page.html)
    file(GLOB_RECURSE page_sources CONFIGURE_DEPENDS ${web}/src/*)
    add_custom_command(OUTPUT ${page} COMMAND ${NODE} build.mjs ${page} WORKING_DIRECTORY ${web}
                       DEPENDS ${page_sources} ${web}/build.mjs ${web}/package-lock.json COMMENT "")
elseif(EXISTS ${web}/page.html)
    set(page ${web}/page.html)
else()
    message(NOTICE "weft: building without `weft report`, for want of Node.js and its packages; "
                   "`make deps` installs them")
endif()
if(page)
    target_sources(report PRIVATE ${page})
    set_source_files_properties(page.c PROPERTIES COMPILE_DEFINITIONS PAGE_PATH="${page}"
                                                  OBJECT_DEPENDS ${page})
endif()
