"""Pairs in h5py and netCDF4, run as pairs.h says. Each function takes the part to run."""

import sys
from importlib import import_module
from typing import Any

np: Any = import_module("numpy")
library: Any = import_module("netCDF4" if sys.argv[1].startswith("nc_") else "h5py")


def noise(*shape: int) -> Any:
    return np.random.default_rng(0).integers(0, 200, shape, dtype="i4")


def store(name: str, data: Any, **layout: Any) -> None:
    with library.File(name, "w") as file:
        file.create_dataset("values", data=data, **layout)


def rows_across_chunks(part: str) -> None:
    if part == "prepare":
        store("slow.h5", noise(256, 16384), chunks=(256, 512), compression=1)
        store("mended.h5", noise(256, 16384), chunks=(1, 16384), compression=1)
        return
    values = library.File(f"{part}.h5")["values"]
    for row in range(12):
        values[row]  # planted rows_across_chunks


def columns_of_contiguous(part: str) -> None:
    if part == "prepare":
        store("slow.h5", noise(4096, 4096))
        store("mended.h5", noise(4096, 4096), chunks=(4096, 1))
        return
    values = library.File(f"{part}.h5")["values"]
    for column in range(80):
        values[:, column]  # planted columns_of_contiguous


def small_cache(part: str) -> None:
    if part == "prepare":
        store("data.h5", noise(128, 16384), chunks=(64, 8192), compression=1)
        return
    values = library.File("data.h5", rdcc_nbytes=1 << (20 if part == "slow" else 25))["values"]
    for row in range(0, 128, 2):
        values[row : row + 2]  # planted small_cache


def tiny_chunks(part: str) -> None:
    chunks = (1, 16) if part == "slow" else (128, 2048)
    with library.File("data.h5", "w") as file:
        values = file.create_dataset("values", (1024, 2048), "i4", chunks=chunks)
        values[:] = noise(1024, 2048)  # planted tiny_chunks


def reopened_file(part: str) -> None:
    if part == "prepare":
        with library.Dataset("data.nc", "w") as file:
            file.createDimension("x", 1 << 16)
            for number in range(30):
                file.createVariable(f"v{number}", "i4", ["x"])[:] = noise(1 << 16)
        return
    kept = library.Dataset("data.nc")
    for _ in range(300):
        file = library.Dataset("data.nc") if part == "slow" else kept  # planted nc_reopened_file
        file["v0"][:]
        if part == "slow":
            file.close()


def reopened_dataset(part: str) -> None:
    if part == "prepare":
        store("data.h5", noise(512, 1024), chunks=(128, 1024), compression=1)
        return
    file = library.File("data.h5")
    kept = None if part == "slow" else file["values"]
    for row in range(512):
        (kept or file["values"])[row]  # planted reopened_dataset


def element_by_element(part: str) -> None:
    if part == "prepare":
        store("data.h5", noise(300_000), chunks=(1 << 16,))
        return
    values = library.File("data.h5")["values"]
    values = values if part == "slow" else values[:]
    for place in range(300_000):
        values[place]  # planted element_by_element


def write_field(name: str, chunks: tuple[int, ...] | None, **options: Any) -> None:
    with library.Dataset(name, "w", **options) as file:
        for dimension, length in {"time": 200, "y": 100, "x": 200}.items():
            file.createDimension(dimension, length)
        packs = chunks == (1, 100, 200) or chunks == (200, 10, 10)
        field = file.createVariable("t", "i4", ["time", "y", "x"], chunksizes=chunks, zlib=packs)
        field[:] = noise(200, 100, 200)  # planted nc_tiny_chunks


def tiny_netcdf_chunks(part: str) -> None:
    write_field("data.nc", (1, 4, 8) if part == "slow" else (10, 100, 200))


def time_series(part: str) -> None:
    if part == "prepare":
        write_field("slow.nc", (1, 100, 200))
        write_field("mended.nc", (200, 10, 10))
        return
    field = library.Dataset(f"{part}.nc")["t"]
    field.set_var_chunk_cache(1 << 20)
    for x in range(15):
        field[:, 50, x]  # planted nc_time_series


def classic_series(part: str) -> None:
    if part == "prepare":
        write_field("data.nc", None, format="NETCDF3_64BIT_OFFSET")
        return
    field = library.Dataset("data.nc")["t"]
    field = field if part == "slow" else field[:]
    for place in range(1000):
        field[:, place % 100, place // 100]  # planted nc_classic_series


def flushed_rows(part: str) -> None:
    with library.File("data.h5", "w") as file:
        values = file.create_dataset("values", (400, 100), "i4", chunks=(400, 100), compression=6)
        for row, data in enumerate(noise(400, 100)):
            values[row] = data
            if part == "slow":
                file.flush()  # planted flushed_rows


def field_by_field(part: str) -> None:
    names = [f"c{number}" for number in range(40)]
    if part == "prepare":
        table = noise(50_000, 40).view([(name, "i4") for name in names])[:, 0]
        store("data.h5", table, chunks=(2000,), compression=1)
        return
    values = library.File("data.h5")["values"]
    values = values if part == "slow" else values[:]
    for name in names[:15]:
        values[name]  # planted field_by_field


def late_definitions(part: str) -> None:
    form = "NETCDF3_64BIT_OFFSET" if part == "slow" else "NETCDF4"
    with library.Dataset("data.nc", "w", format=form) as file:
        file.createDimension("x", 100_000)
        for number in range(60):
            variable = file.createVariable(f"v{number}", "i4", ["x"])  # planted nc_late_definitions
            variable[:] = number


def filled_records(part: str) -> None:
    with library.Dataset("data.nc", "w", format="NETCDF3_64BIT_OFFSET") as file:
        if part != "slow":
            file.set_fill_off()
        file.createDimension("time")
        file.createDimension("x", 1 << 18)
        field, record = file.createVariable("t", "i4", ["time", "x"]), noise(1 << 18)
        for step in range(400 if part != "prepare" else 0):
            field[step] = record  # planted nc_filled_records


PAIRS = {
    "rows_across_chunks": rows_across_chunks,
    "columns_of_contiguous": columns_of_contiguous,
    "small_cache": small_cache,
    "tiny_chunks": tiny_chunks,
    "reopened_dataset": reopened_dataset,
    "element_by_element": element_by_element,
    "flushed_rows": flushed_rows,
    "field_by_field": field_by_field,
    "nc_late_definitions": late_definitions,
    "nc_filled_records": filled_records,
    "nc_reopened_file": reopened_file,
    "nc_tiny_chunks": tiny_netcdf_chunks,
    "nc_time_series": time_series,
    "nc_classic_series": classic_series,
}
PAIRS[sys.argv[1]](sys.argv[2])
