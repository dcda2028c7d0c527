# weft itself builds without XRT. The example and the tests' programs need one that drives an NPU:
# the one that `make deps` unpacked, else the system's. Where there is one, the target xrt_npu
# links a program against it.
set(WEFT_XRT_ROOT ${CMAKE_SOURCE_DIR}/build/xrt CACHE PATH "An unpacked XRT")
set(unpacked_lib ${WEFT_XRT_ROOT}/usr/lib/${CMAKE_SYSTEM_PROCESSOR}-linux-gnu)

if(EXISTS ${unpacked_lib}/libxrt_driver_xdna.so.2)
    file(GLOB loader ${unpacked_lib}/ld-linux*.so.*)
    add_library(xrt_npu INTERFACE)
    target_include_directories(xrt_npu SYSTEM INTERFACE ${WEFT_XRT_ROOT}/usr/include)
    # An old-style RPATH also applies to the plug-ins that XRT loads.
    target_link_options(xrt_npu INTERFACE -Wl,--dynamic-linker=${loader}
                        -Wl,--disable-new-dtags,--allow-shlib-undefined)
    target_link_libraries(xrt_npu INTERFACE ${unpacked_lib}/libxrt_coreutil.so.2
                          ${unpacked_lib}/libstdc++.so.6 ${unpacked_lib}/libuuid.so.1
                          Threads::Threads ${CMAKE_DL_LIBS})
    if(NOT WEFT_XRT_ROOT STREQUAL ${CMAKE_BINARY_DIR}/xrt)
        file(CREATE_LINK ${WEFT_XRT_ROOT} ${CMAKE_BINARY_DIR}/xrt SYMBOLIC)
    endif()
    return()
endif()

find_file(XRT_NPU_DRIVER libxrt_driver_xdna.so.2
          PATHS /opt/xilinx/xrt/lib /usr/lib/${CMAKE_SYSTEM_PROCESSOR}-linux-gnu)
find_path(XRT_NPU_INCLUDE xrt/xrt_hw_context.h PATHS /opt/xilinx/xrt/include)
if(XRT_NPU_DRIVER AND XRT_NPU_INCLUDE)
    get_filename_component(system_lib ${XRT_NPU_DRIVER} DIRECTORY)
    add_library(xrt_npu INTERFACE)
    target_include_directories(xrt_npu SYSTEM INTERFACE ${XRT_NPU_INCLUDE})
    target_link_libraries(xrt_npu INTERFACE ${system_lib}/libxrt_coreutil.so.2 uuid
                          Threads::Threads ${CMAKE_DL_LIBS})
else()
    message(NOTICE "weft: leaving out the XRT example, for want of an XRT for the NPU. "
                   "Recording and replay find XRT at run time.")
endif()
