"""HDF5, netCDF and PnetCDF, against arithmetic and against Darshan."""

import os
import shutil
import sys
from pathlib import Path

import pytest
from capture_support import info
from job_support import JOBS, RECORDER, Mpi
from storage_support import counters, record, table
from support import BUILD, IGNORING_LEAKS, needs_debian, run, weft

NEWEST = BUILD / "python3.14/bin/python"  # with HDF5 2
PYTHONS = [sys.executable, *[NEWEST] * NEWEST.exists()]
FORMATS = ("H5", "PNETCDF")


def datasets(**more):
    return {(row["file"], row["dataset"]): row for row in table("datasets", **more)}


def having(row, **expected):
    assert {key: row[key] for key in expected} == expected


def launch(program, *before):
    Mpi("openmpi").start(2, *(before or [*RECORDER, "--"]), JOBS / program)


def python(script, interpreter=sys.executable, **more):
    Path("main.py").write_text(script)
    return record(interpreter, "-B", "main.py", env=IGNORING_LEAKS, **more)


def test_hdf5s_selections():
    launch("selections")
    found = datasets()
    having(found["shared.h5", "/grid"], shape="24x100", chunks=None, writes=6, reads=2)
    having(found["shared.h5", "/grid"], bytes_written=19200, bytes_written_beneath=19200)
    # Five of 2x2x21 elements, two of those with 16 more, and two of two.
    having(found["own1.h5", "/cube"], shape="3x4x100", chunks="1x2x50", filters="shuffle deflate")
    having(found["own1.h5", "/cube"], reads=9, bytes_read=4 * (5 * 84 + 2 * 100 + 4), opens=3)
    having(
        counters("own0.h5:/cube"),
        H5D_REGULAR_HYPERSLAB_SELECTS=5,
        H5D_IRREGULAR_HYPERSLAB_SELECTS=3,
        H5D_POINT_SELECTS=2,
        H5D_FLUSHES=1,
        H5D_ACCESS1_ACCESS=336,
        H5D_ACCESS1_COUNT=5,
        H5D_ACCESS1_LENGTH_D3=21,
        H5D_ACCESS1_STRIDE_D3=10,
        H5D_CHUNK_SIZE_D1=50,
        H5D_USE_DEPRECATED=1,
        H5D_USE_MPIIO_COLLECTIVE=0,
    )
    having(counters("shared.h5:/grid"), H5D_USE_MPIIO_COLLECTIVE=1)
    having(counters("shared.h5"), H5F_OPENS=2, H5F_FLUSHES=2, H5F_USE_MPIIO=1)
    assert info()["gaps"] == []
    weft("check", "r.weft")


def test_pnetcdfs_forms():
    launch("variables")
    found = datasets()
    having(found["shared.nc", "series"], shape="4x2x60", bytes_written=960, bytes_read=2 * 960)
    having(found["shared.nc", "grid"], bytes_written=2 * 4 * 61, bytes_read=2 * 4 * (3 * 30 + 11))
    having(
        counters("shared.nc:grid"),
        PNETCDF_VAR_NB_WRITES=2,
        PNETCDF_VAR_INDEP_READS=2,
        PNETCDF_VAR_COLL_READS=6,
        PNETCDF_VAR_IPUT_VARA=2,
        PNETCDF_VAR_PUT_VAR1=2,
        PNETCDF_VAR_GET_VARN=2,
        PNETCDF_VAR_ACCESS1_STRIDE_D2=2,
    )
    having(counters("shared.nc"), PNETCDF_FILE_REDEFS=2, PNETCDF_FILE_COLL_WAITS=2)


def comparable(path):
    return sorted(
        (row["module"], row["rank"], row["file"], row["counter"], row["value"])
        for row in table("counters", path=path)
        if row["module"].startswith(FORMATS)
        and not any(part in row["counter"] for part in ["_F_", "EST_RANK", "_TIME_"])
    )


@pytest.mark.parametrize("program", ["selections", "variables"])
def test_a_log_has_the_same(program):
    launch(program)
    weft("convert", "r.weft", "-o", "r.darshan")
    assert comparable("r.darshan") == comparable("r.weft") != []
    for key, row in datasets(path="r.darshan").items():
        having(datasets()[key], reads=row["reads"], chunks=row["chunks"])
    assert info("r.darshan")["storage"]["files"] == info()["storage"]["files"]


@pytest.mark.skipif("DARSHAN_LIBRARY" not in os.environ, reason="DARSHAN_LIBRARY is not set")
@pytest.mark.parametrize("program", ["selections", "variables"])
def test_darshan_counts_the_same(program):
    launch(program)
    preloaded = f"LD_PRELOAD={os.environ['DARSHAN_LIBRARY']}"
    launch(program, "env", preloaded, "DARSHAN_LOGFILE=d.darshan")
    assert comparable("d.darshan") == comparable("r.weft")


H5PY = """
import h5py, numpy, os
with h5py.File("a.h5", "w") as file:
    os.chdir("/")
    grows = file.create_dataset("g/grows", (0, 5), "f8", maxshape=(None, 5), compression="lzf")
    for row in range(30):
        grows.resize(row + 1, 0)
        grows[row] = 1
    file["scalar"] = 7
    file.create_dataset(None, data=numpy.zeros(3, "i2"))
    file["twice"] = numpy.zeros(10, "i1")
    del file["twice"]
    file["twice"] = numpy.zeros(10, "i4")
    assert file["g"]["grows"][:].sum() == 150 and file["scalar"][()] == 7
    file[file["twice"].ref][:]
"""


@pytest.mark.parametrize("interpreter", PYTHONS, ids=str)
def test_h5py(interpreter):
    assert python(H5PY, interpreter).stderr == ""
    found = datasets()
    having(found["a.h5", "/g/grows"], shape="30x5", filters="lzf", writes=30, bytes_read=1200)
    having(found["a.h5", "/scalar"], shape="scalar", bytes_written=8, bytes_read=8)
    having(found["a.h5", "/twice"], bytes_written=10 + 40, bytes_read=40)
    assert info()["gaps"] == []


@needs_debian
def test_totals_are_those_of_the_calls_beneath():
    python(
        "import h5py\nh5py.File('a.h5', 'w').create_dataset('z', data=[0] * 10**6, compression=1)"
    )
    [row] = [row for row in datasets().values() if row["bytes_written"]]
    [posix] = [r for r in table("files") if (r["file"], r["module"]) == ("a.h5", "POSIX")]
    assert row["bytes_written"] == 8 * 10**6 > 50 * posix["bytes_written"]
    assert info()["storage"]["bytes_written"] == posix["bytes_written"]
    parents = {
        op["parent"] for op in table("ops") if op["module"] == "POSIX" and op["file"] == "a.h5"
    }
    assert {"H5F", "H5D"} <= parents


NETCDF = """
import netCDF4
with netCDF4.Dataset("a.nc", "w", format="%s") as file:
    file.createDimension("time"), file.createDimension("x", 50)
    heat = file.createVariable("heat", "f4", ["time", "x"])
    for step in range(6):
        heat[step] = step
with netCDF4.Dataset("a.nc") as file:
    assert file["heat"][1:5, ::5].sum() == 100
"""


@pytest.mark.parametrize("interpreter", PYTHONS, ids=str)
@pytest.mark.parametrize(
    ("form", "name", "module"),
    [("NETCDF4", "/heat", "H5D"), ("NETCDF3_CLASSIC", "heat", "NETCDF_VAR")],
)
def test_netcdf(interpreter, form, name, module):
    python(NETCDF % form, interpreter)
    row = datasets()["a.nc", name]
    having(row, module=module, shape="6x50", writes=6, bytes_written=1200, bytes_read=160)
    having(counters("a.nc"), NETCDF_FILE_CREATES=1, NETCDF_FILE_OPENS=1)


def test_netcdf4s_first_question_about_a_variable_is_part_of_opening():
    python(NETCDF % "NETCDF4" + 'netCDF4.Dataset("a.nc")["heat"].chunking()')
    calls = [op["function"] for op in table("ops") if op["module"] == "NETCDF_FILE"]
    assert calls[calls.index("nc_open") :][:5] == (["nc_open", "nc_inq_var", "nc_close"] * 2)[:5]
    assert calls.count("nc_inq_var") == 3


COPIES = """
import ctypes as c
for number, path in enumerate(["./libhdf5-aaaa.so", "./libhdf5-bbbb.so"], 1):
    h5 = c.CDLL(path)
    for name in ["H5Fcreate", "H5Screate_simple", "H5Dcreate2"]:
        getattr(h5, name).restype = c.c_int64
    h5.H5open()
    none, kind = c.c_int64(0), c.c_int64.in_dll(h5, "H5T_NATIVE_INT_g")
    file = c.c_int64(h5.H5Fcreate(b"%d.h5" % number, 2, none, none))
    space = c.c_int64(h5.H5Screate_simple(1, c.byref(c.c_int64(number)), None))
    data = c.c_int64(h5.H5Dcreate2(file, b"d", kind, space, none, none, none))
    globals().setdefault("writes", []).append((h5, data, kind))
for h5, data, kind in writes:
    assert h5.H5Dwrite(data, kind, none, none, none, bytes(8)) == 0
"""


@needs_debian
def test_private_copies_side_by_side_with_the_same_ids():
    [library] = {path.resolve() for path in Path("/usr/lib").glob("*/libhdf5_serial.so.*")}
    for name in ["aaaa", "bbbb"]:
        shutil.copy(library, f"libhdf5-{name}.so")
    python(COPIES)
    assert {key: row["bytes_written"] for key, row in datasets().items()} == {
        ("1.h5", "/d"): 4,
        ("2.h5", "/d"): 8,
    }


FORTRAN = """
program main
  use hdf5
  integer :: e, values(3, 7) = 0
  integer(hid_t) :: file, space, set
  integer(hsize_t) :: shape(2) = [3, 7]
  call h5open_f(e); call h5fcreate_f("f.h5", H5F_ACC_TRUNC_F, file, e)
  call h5screate_simple_f(2, shape, space, e)
  call h5dcreate_f(file, "values", H5T_NATIVE_INTEGER, space, set, e)
  call h5dwrite_f(set, H5T_NATIVE_INTEGER, values, shape, e)
  call h5dclose_f(set, e); call h5fclose_f(file, e)
end program
"""


@needs_debian
def test_fortran():
    Path("main.f90").write_text(FORTRAN)
    flags = run("pkg-config", "--cflags", "--libs", "hdf5-serial").stdout.split()
    run("gfortran", "-g", "-o", "program", "main.f90", "-lhdf5_fortran", *flags)
    record("./program", options=["--stacks", "all"], env=IGNORING_LEAKS)
    having(datasets()["f.h5", "/values"], shape="7x3", bytes_written=84)
    [site] = [
        row["site"]
        for row in table("sites")
        if row["bytes_written"] == 84 and row["module"] == "H5D"
    ]
    assert "/main.f90:" in site  # gfortran gives the call of a generic name no line of its own


def test_a_dataset_follows_its_file_past_the_patterns_and_into_aliases():
    script = (
        "import h5py\nfor name in 'a.h5', 'b.hdf':\n    h5py.File(name, 'w')['secret'] = [1, 2]"
    )
    python(script, options=["--exclude", "*", "--include", "*.h5"])
    assert list(datasets()) == [("a.h5", "/secret")]
    weft("convert", "r.weft", "--anonymize", "-o", "a.weft")
    [row] = datasets(path="a.weft").values()
    assert (row["bytes_written"], row["shape"]) == (16, 2)
    assert "secret" not in str(row) and "a.h5" not in str(row)
