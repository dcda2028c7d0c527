/* The variants of DFS's and DAOS's operations: 1 + the positions of their counters. */
#pragma once

enum dfs_variant {
    NO_COUNTER,
    DFS_OPENS,
    DFS_GLOBAL_OPENS,
    DFS_LOOKUPS,
    DFS_DUPS,
    DFS_READS,
    DFS_READXS,
    DFS_WRITES,
    DFS_WRITEXS,
    DFS_GET_SIZES = DFS_WRITEXS + 3,
    DFS_PUNCHES,
    DFS_REMOVES,
    DFS_STATS,
};

enum daos_variant {
    DAOS_OBJ_OPENS = 1,
    DAOS_OBJ_FETCHES,
    DAOS_OBJ_UPDATES,
    DAOS_OBJ_PUNCHES,
    DAOS_OBJ_DKEY_PUNCHES,
    DAOS_OBJ_AKEY_PUNCHES,
    DAOS_OBJ_DKEY_LISTS,
    DAOS_OBJ_AKEY_LISTS,
    DAOS_OBJ_RECX_LISTS,
    DAOS_ARRAY_OPENS,
    DAOS_ARRAY_READS,
    DAOS_ARRAY_WRITES,
    DAOS_ARRAY_GET_SIZES,
    DAOS_ARRAY_SET_SIZES,
    DAOS_ARRAY_STATS,
    DAOS_ARRAY_PUNCHES,
    DAOS_ARRAY_DESTROYS,
    DAOS_KV_OPENS,
    DAOS_KV_GETS,
    DAOS_KV_PUTS,
    DAOS_KV_REMOVES,
    DAOS_KV_LISTS,
    DAOS_KV_DESTROYS,
};

enum {
    OBJECT_TYPE_SHIFT = 56, /* in the high half of an object's id */
    OBJECT_TYPE_BYTE_ARRAY = 13,
    FIRST_DAOS_ERROR = 1001, /* below it are errno's values */
};
