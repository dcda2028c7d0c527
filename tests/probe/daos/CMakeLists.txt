# A stand-in for DAOS's client libraries, and programs that run on it or on the real ones.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
link_libraries(test_libc)

add_library(daos SHARED arrays.c events.c pool.c values.c)
set_target_properties(daos PROPERTIES SOVERSION 2)
add_library(dfs SHARED dfs_data.c dfs_mounts.c dfs_names.c)
target_link_libraries(dfs PUBLIC daos)

link_libraries(dfs)
add_library(ioil MODULE ioil.c)
target_compile_options(ioil PRIVATE -U_FORTIFY_SOURCE)
add_library(workloads-plugin MODULE workloads.c)
add_executable(workloads workloads.c)
add_executable(load load.c)
