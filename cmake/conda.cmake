# A toolchain file: builds with conda-forge's compiler and libraries, and with none of the system's.
# tools/conda.sh sets CONDA_FOR_WEFT to their prefix.
set(prefix $ENV{CONDA_FOR_WEFT})
set(target ${CMAKE_HOST_SYSTEM_PROCESSOR}-conda-linux-gnu)
set(CMAKE_C_COMPILER ${prefix}/bin/${target}-gcc)
set(CMAKE_CXX_COMPILER ${prefix}/bin/${target}-g++)
set(CMAKE_FIND_ROOT_PATH ${prefix} ${prefix}/${target}/sysroot)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
