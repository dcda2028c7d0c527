/* Each rank makes every kind of selection, in one file with the others and in one of its own. */
#include <hdf5.h>
#include <stdio.h>

enum {
    ROWS = 12,
    COLUMNS = 100,
};

static int values[ROWS * COLUMNS], failures;

static void check(hid_t result)
{
    failures += result < 0;
}

static void transfer(hid_t set, hid_t space, hid_t how, int writes)
{
    hid_t memory = H5Screate_simple(1, (hsize_t[]){H5Sget_select_npoints(space)}, NULL);
    check(writes ? H5Dwrite(set, H5T_NATIVE_INT, memory, space, how, values)
                 : H5Dread(set, H5T_NATIVE_INT, memory, space, how, values));
    H5Sclose(memory);
}

static void use_shared(int rank, int ranks)
{
    hid_t access = H5Pcreate(H5P_FILE_ACCESS), together = H5Pcreate(H5P_DATASET_XFER);
    H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
    H5Pset_dxpl_mpio(together, H5FD_MPIO_COLLECTIVE);
    hid_t file = H5Fcreate("shared.h5", H5F_ACC_TRUNC, H5P_DEFAULT, access);
    hid_t space = H5Screate_simple(2, (hsize_t[]){(hsize_t)ROWS * ranks, COLUMNS}, NULL);
    hid_t set =
        H5Dcreate2(file, "grid", H5T_STD_I64LE, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    for (hsize_t row = 0; row < ROWS; row += 4) {
        H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[]){(hsize_t)ROWS * rank + row, 0}, NULL,
                            (hsize_t[]){4, COLUMNS}, NULL);
        transfer(set, space, together, 1);
    }
    check(H5Fflush(file, H5F_SCOPE_LOCAL));
    transfer(set, space, H5P_DEFAULT, 0);
    check(H5Dclose(set));
    check(H5Fclose(file));
}

static void use_own(int rank)
{
    char name[32];
    snprintf(name, sizeof name, "own%d.h5", rank);
    hid_t file = H5Fcreate(name, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    hid_t space = H5Screate_simple(3, (hsize_t[]){3, 4, COLUMNS}, NULL),
          layout = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_chunk(layout, 3, (hsize_t[]){1, 2, 50});
    H5Pset_shuffle(layout);
    H5Pset_deflate(layout, 1);
    hid_t set = H5Dcreate2(file, "cube", H5T_NATIVE_INT, space, H5P_DEFAULT, layout, H5P_DEFAULT);
    check(H5Dwrite(set, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
    check(H5Dflush(set));
    check(H5Dclose(set));

    set = H5Oopen(file, "cube", H5P_DEFAULT);
    H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[]){1, 0, 5}, (hsize_t[]){1, 2, 10},
                        (hsize_t[]){2, 2, 7}, (hsize_t[]){1, 1, 3});
    for (int i = 0; i < 5; i++)
        transfer(set, space, H5P_DEFAULT, 0);
    H5Sselect_hyperslab(space, H5S_SELECT_OR, (hsize_t[]){0, 1, 0}, NULL, (hsize_t[]){1, 1, 16},
                        NULL);
    for (int i = 0; i < 3; i++)
        transfer(set, space, H5P_DEFAULT, i == 1);
    H5Sselect_elements(space, H5S_SELECT_SET, 2, (hsize_t[]){0, 0, 0, 2, 3, 99});
    transfer(set, space, H5P_DEFAULT, 0);
    transfer(set, space, H5P_DEFAULT, 0);
    check(H5Oclose(set));

    /* The program must still find why a call failed. */
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    set = H5Dopen1(file, "cube");
    failures += H5Dread(set, H5T_C_S1, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0;
    failures += H5Eget_num(H5E_DEFAULT) <= 0;
    check(H5Dclose(set));
    check(H5Fclose(file));
}

int main(void)
{
    int rank, ranks;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    use_shared(rank, ranks);
    use_own(rank);
    MPI_Finalize();
    return failures;
}
