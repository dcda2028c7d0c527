add_library(accel STATIC
    audit.c describe.c findings.c frame_rows.c frame_set.c inventory.c memory_map.c model.c
    provenance.c rules.c snapshot.c survey.c walk.c)
target_link_libraries(accel PUBLIC store)
