/* Each rank writes one row of 1,000 doubles through parallel HDF5, which MPI_Finalize closes. */
#include <hdf5.h>

int main(int argc, char **argv)
{
    static double row[1000];
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    hid_t access = H5Pcreate(H5P_FILE_ACCESS), transfer = H5Pcreate(H5P_DATASET_XFER);
    H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
    H5Pset_dxpl_mpio(transfer, H5FD_MPIO_COLLECTIVE);
    hid_t file = H5Fcreate("rows.h5", H5F_ACC_TRUNC, H5P_DEFAULT, access);
    hid_t whole = H5Screate_simple(2, (hsize_t[]){size, 1000}, NULL);
    hid_t rows =
        H5Dcreate(file, "rows", H5T_NATIVE_DOUBLE, whole, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    H5Sselect_hyperslab(whole, H5S_SELECT_SET, (hsize_t[]){rank, 0}, NULL, (hsize_t[]){1, 1000},
                        NULL);
    herr_t result = H5Dwrite(rows, H5T_NATIVE_DOUBLE, H5Screate_simple(1, (hsize_t[]){1000}, NULL),
                             whole, transfer, row);
    MPI_Finalize();
    return result < 0;
}
