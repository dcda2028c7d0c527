#include "pairs.h"

#include <fcntl.h>
#include <hdf5.h>
#include <mpi.h>
#include <pnetcdf.h>
#include <unistd.h>

enum {
    ROWS = 200000,
    COLUMNS = 8, /* of each rank */
};

static int rank, ranks;
static double values[ROWS * COLUMNS];

static void write_on_first_rank(int size)
{
    int fd = rank == 0 ? open("log", O_WRONLY | O_CREAT | O_TRUNC, 0600) : -1;
    for (int done = 0; rank == 0 && done < 32 * MIB; done += size)
        require(write(fd, data, size) == size); /* planted small-writes */
}

static void log_small(void)
{
    write_on_first_rank(32);
}

static void log_large(void)
{
    write_on_first_rank(MIB);
}

static MPI_File open_shared(void)
{
    MPI_File file;
    require(!MPI_File_open(MPI_COMM_WORLD, "shared", MPI_MODE_CREATE | MPI_MODE_WRONLY,
                           MPI_INFO_NULL, &file));
    return file;
}

static void write_rows(void)
{
    MPI_File file = open_shared();
    for (MPI_Offset row = 0; row < ROWS; row++) {
        MPI_Offset at = (row * ranks + rank) * 64;
        MPI_File_write_at(file, at, values, 64, MPI_BYTE, NULL); /* planted independent-writes */
    }
    MPI_File_close(&file);
}

static void write_together(void)
{
    MPI_File file = open_shared();
    MPI_File_write_at_all(file, rank * (MPI_Offset)sizeof values, values, sizeof values, MPI_BYTE,
                          NULL);
    MPI_File_close(&file);
}

/* Each rank has a block of a table's rows, or with `by_columns`, of its columns. */
static void write_dataset(H5FD_mpio_xfer_t mode, hsize_t rows_at_once, bool by_columns)
{
    hid_t access = H5Pcreate(H5P_FILE_ACCESS), how = H5Pcreate(H5P_DATASET_XFER);
    H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
    H5Pset_dxpl_mpio(how, mode);
    hid_t file = H5Fcreate("table.h5", H5F_ACC_TRUNC, H5P_DEFAULT, access);
    hsize_t shape[] = {ROWS, COLUMNS}, count[] = {rows_at_once, COLUMNS}, start[2] = {0};
    start[by_columns] = shape[by_columns] * rank;
    shape[by_columns] *= ranks;
    hid_t space = H5Screate_simple(2, shape, NULL), memory = H5Screate_simple(2, count, NULL);
    hid_t set =
        H5Dcreate2(file, "table", H5T_NATIVE_DOUBLE, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    for (hsize_t row = 0; row < ROWS; row += rows_at_once, start[0] += rows_at_once) {
        H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, count, NULL);
        H5Dwrite(set, H5T_NATIVE_DOUBLE, memory, space, how, values); /* planted rows columns */
    }
    require(H5Dclose(set) >= 0 && H5Fclose(file) >= 0);
}

static void write_rows_alone(void)
{
    write_dataset(H5FD_MPIO_INDEPENDENT, 1, false);
}

static void write_rows_together(void)
{
    write_dataset(H5FD_MPIO_COLLECTIVE, ROWS, false);
}

static void write_columns_alone(void)
{
    write_dataset(H5FD_MPIO_INDEPENDENT, ROWS, true);
}

static void write_columns_together(void)
{
    write_dataset(H5FD_MPIO_COLLECTIVE, ROWS, true);
}

static int create_variable(int *id)
{
    int file, dimensions[2];
    require(!ncmpi_create(MPI_COMM_WORLD, "table.nc", NC_CLOBBER, MPI_INFO_NULL, &file));
    ncmpi_def_dim(file, "row", (MPI_Offset)ROWS * ranks, &dimensions[0]);
    ncmpi_def_dim(file, "column", COLUMNS, &dimensions[1]);
    ncmpi_def_var(file, "table", NC_DOUBLE, 2, dimensions, id);
    require(!ncmpi_enddef(file));
    return file;
}

static void put_alone(void)
{
    int id, file = create_variable(&id);
    ncmpi_begin_indep_data(file);
    for (MPI_Offset row = 0; row < ROWS; row++) {
        MPI_Offset start[] = {(MPI_Offset)ROWS * rank + row, 0}, count[] = {1, COLUMNS};
        ncmpi_put_vara_double(file, id, start, count, values); /* planted pnetcdf */
    }
    require(!ncmpi_close(file));
}

static void put_together(void)
{
    int id, file = create_variable(&id);
    MPI_Offset start[] = {(MPI_Offset)ROWS * rank, 0}, count[] = {ROWS, COLUMNS};
    require(!ncmpi_put_vara_double_all(file, id, start, count, values) && !ncmpi_close(file));
}

int main(int argc, char **argv)
{
    static const struct pair pairs[] = {
        {"small-writes", NULL, log_small, log_large},
        {"independent-writes", NULL, write_rows, write_together},
        {"rows", NULL, write_rows_alone, write_rows_together},
        {"columns", NULL, write_columns_alone, write_columns_together},
        {"pnetcdf", NULL, put_alone, put_together},
        {0}};
    require(argc == 3);
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    run_pair(pairs, argv);
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
