cmake_minimum_required(VERSION 3.18)
project(weft VERSION 0.1.0 LANGUAGES C CXX)

option(WEFT_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(WEFT_PORTABLE "Use no instructions that only x86-64 has" OFF)
option(WEFT_WERROR "Treat warnings as errors" ON)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_INSTALL_MESSAGE LAZY)
set_property(GLOBAL PROPERTY TARGET_MESSAGES OFF)

# The build tree has the layout of an installation, so weft finds its parts the same way in both.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib/weft)

add_compile_definitions(_GNU_SOURCE WEFT_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -ffunction-sections -fdata-sections
                    -ffile-prefix-map=${CMAKE_SOURCE_DIR}/=)
add_link_options(-Wl,--gc-sections,--as-needed)
if(WEFT_WERROR)
    add_compile_options(-Werror)
endif()
if(WEFT_SANITIZE)
    add_compile_options(-O1 -fsanitize=address,undefined -fno-sanitize-recover=all
                        -fno-omit-frame-pointer)
    add_link_options(-fsanitize=address,undefined)
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
include(cmake/xrt.cmake)

include_directories(src include)
foreach(folder base store io accel fabric sim timeline formats api device probe replay report cli)
    add_subdirectory(src/${folder})
endforeach()
add_subdirectory(examples)
add_subdirectory(tests)

install(DIRECTORY include/weft DESTINATION include)
install(FILES python/weft_mark.py DESTINATION lib/weft/python)
