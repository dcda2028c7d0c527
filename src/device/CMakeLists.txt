add_library(device_launch STATIC launch.c settings.c)
target_link_libraries(device_launch PUBLIC sim)

# Preloaded into any program, so it needs only libc: the linker drops the rest of these libraries.
add_library(weft-device MODULE context.c cycles.c driver.c interpose.c lock.c log.c memory.c packet.c
            run.c settings.c submission.c sysfs.c)
target_link_libraries(weft-device PRIVATE formats)
target_compile_options(weft-device PRIVATE -U_FORTIFY_SOURCE)
target_link_options(weft-device PRIVATE -Wl,--no-undefined,-z,nodelete)
install(TARGETS weft-device DESTINATION lib/weft)

# The files by which XRT finds an NPU and learns about it; sysfs.c leads XRT here.
set(root ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/device-root)
set(address 0000:77:00.1)
set(device ${root}/sys/devices/weft/${address})
string(REPLACE . , numbers ${PROJECT_VERSION})
target_compile_definitions(weft-device PRIVATE PCI_ADDRESS="${address}" VERSION_NUMBERS=${numbers})

foreach(attribute "vbnv=weft software device" fw_version=${PROJECT_VERSION}.0 device_type=0
                  vendor=0x1022 device=0x17f0 revision=0x10 accel/accel0/dev=261:0)
    string(REPLACE = ";" name_and_value ${attribute})
    list(GET name_and_value 0 name)
    list(GET name_and_value 1 value)
    file(WRITE ${device}/${name} "${value}\n")
endforeach()
file(WRITE ${root}/sys/module/amdxdna/version "weft-${PROJECT_VERSION}\n")
file(WRITE ${root}/dev/accel/accel0 "")

# A wheel cannot hold links, so there launch.c makes them from this list.
set(driver sys/bus/pci/drivers/amdxdna)
file(WRITE ${root}/links "")
foreach(link "sys/bus/pci/devices/${address};../../../devices/weft/${address}"
             "${driver}/${address};../../../../devices/weft/${address}"
             "${driver}/module;../../../../module/amdxdna"
             "sys/devices/weft/${address}/driver;../../../bus/pci/drivers/amdxdna")
    list(GET link 0 name)
    list(GET link 1 target)
    get_filename_component(folder ${root}/${name} DIRECTORY)
    file(APPEND ${root}/links "${name} ${target}\n")
    file(WRITE ${folder}/.keep "")
    if(NOT SKBUILD)
        file(CREATE_LINK ${target} ${root}/${name} SYMBOLIC)
    endif()
endforeach()
install(DIRECTORY ${root} DESTINATION lib/weft)
