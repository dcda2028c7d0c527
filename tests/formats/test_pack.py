"""What `weft pack` writes, as XRT's own tools and binutils read it."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from kernel_support import FLOWS, VADD, binary_kernel, call, ints, pack, write_kernels, zeros
from support import XRT, run, weft

MIXED = """digraph {
    gain [type=param, datatype=float]; "out<0>" [type=output, datatype=uint8]
    put [opcode=store, array=table]; "7up" [type=input]; count [type=param]
    "7up" -> put; count -> put; put -> "out<0>"
}"""
PADDED = "digraph { i [type=index]; get [opcode=load, array=scratchpad]; i -> get }"


def xrt_tool(*command):
    return run(*([XRT / "run"] if XRT.exists() else []), *command).stdout


def section(name, form):
    xrt_tool("xclbinutil", "-i", "k.xclbin", "--force", "--dump-section", f"{name}:{form}:section")
    text = Path("section").read_text()
    return json.loads(text)[name.lower().split("[")[0]] if form == "JSON" else text


def test_signatures_list_inputs_arrays_outputs_parameters_and_the_count():
    assert pack(vadd=VADD, **{"my-kernel": MIXED}).splitlines() == [
        "vadd(const int *a, const int *b, int *c, [uint count])",
        "my_kernel(const int *_7up, int *table, uint8 *out_0_, "
        "float gain, int count_, [uint count])",
    ]
    assert pack("module", k=PADDED) == "k(opcode, instr, ninstr, [uint count]) with scratchpad\n"


def test_xclbinutil_reads_every_section():
    pack(vadd=VADD, mixed=MIXED)
    units = section("IP_LAYOUT", "JSON")["m_ip_data"]
    assert [unit["m_name"].split(":")[0] for unit in units] == ["vadd", "mixed"]
    assert [bank["m_used"] for bank in section("MEM_TOPOLOGY", "JSON")["m_mem_data"]] == ["1"]
    connections = section("CONNECTIVITY", "JSON")["m_connection"]
    pairs = [c["m_ip_layout_index"] + c["arg_index"] for c in connections]
    assert pairs == ["00", "01", "02", "10", "11", "12"]

    kernels = list(ElementTree.fromstring(section("EMBEDDED_METADATA", "RAW")).iter("kernel"))
    names = [argument.get("name") for argument in kernels[1].iter("arg")]
    assert names == ["_7up", "table", "out_0_", "gain", "count_", "count"]
    images = section("AIE_PARTITION[weft]", "JSON")["PDIs"]
    assert [image["cdo_groups"][0]["dpu_kernel_ids"] for image in images] == [
        [kernel.find("extended-data").get("dpu_kernel_id")] for kernel in kernels
    ]


def test_aiebu_dump_disassembles_the_module():
    pack("module", vadd=VADD)
    listing = xrt_tool("aiebu-dump", "-d", "m.elf")
    assert re.findall(r"BLOCKWRITE +@(\w+)", listing) == ["0x20", "0x28", "0x30", "0x300"]


def test_readelf_finds_kernels_patches_and_notes_in_the_self_contained_elf():
    pack("elf", vadd=VADD, padded=PADDED)
    result = run("readelf", "-aW", "k.elf")
    assert not result.stderr
    assert re.findall(r"_Z\w+", result.stdout) == ["_Z4vaddPvPvPvPv", "_Z6paddedPv"]
    patches = re.findall(r"(\S+) \+ 0$", result.stdout, re.M)
    assert patches == [".pdi.0", "0", "1", "2", "3", ".pdi.1", "scratch-pad-ctrl", "0"]
    assert ".note.xrt.configuration" in xrt_tool("aiebu-dump", "-x", "k.elf")


@pytest.mark.parametrize("flow", FLOWS)
def test_output_repeats_exactly(flow):
    def outputs():
        pack(flow, k=VADD)
        return [Path(name).read_bytes() for name in FLOWS[flow][1::2]]

    assert outputs() == outputs()


def test_the_uuid_follows_from_the_content():
    def uuids(kernel):
        pack(k=kernel)
        pack("elf", k=kernel)
        return {
            re.search(
                r"UUID \(xclbin\): +(\S+)", xrt_tool("xclbinutil", "-i", "k.xclbin", "--info")
            )[1],
            re.findall(r"description data: (.*)", run("readelf", "-n", "k.elf").stdout)[-1],
        }

    assert len(uuids(VADD) | uuids(binary_kernel("sub"))) == 4


@pytest.mark.parametrize("flow", FLOWS)
def test_the_last_of_the_most_kernels_takes_the_most_arguments(flow):
    params = "".join(f"p{i} [type=param];" for i in range(63))
    last = f"digraph {{ {params} y [type=output]; p62 -> y }}"
    pack(flow, **{f"k{i}": VADD for i in range(31)}, **{"n" * 48: last})
    y = zeros(3)
    call("n" * 48, y, *range(100, 163), 2, flow=flow)
    assert y.tolist() == [162, 162, 0]
    call("k30", ints([1, 2, 3]), ints([10, 20, 30]), y, flow=flow)
    assert y.tolist() == [11, 22, 33]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["vadd.dot"], "missing -o"),
        (["-o", "k.elf"], "KERNEL.dot"),
        (["vadd.dot", "-o", "k.bin"], "k.bin: the output's name must end in .xclbin, .elf or .img"),
        (["vadd.dot", "-o", "k.elf", "--module", "m.elf"], "takes -o K.xclbin --module M.elf"),
        (["vadd.dot", "-o", "nowhere/k.elf"], "cannot write nowhere/k.elf: No such file"),
        (["vadd.dot", "-o", "nowhere/k.xclbin", "--module", "m.elf"], "cannot write nowhere/k."),
        (["absent.dot", "-o", "k.elf"], "absent.dot: No such file"),
        (["vadd.dot", "./vadd.dot", "-o", "k.elf"], "a second kernel named vadd"),
        (["padded.dot", "-o", "k.xclbin"], "padded.dot: only the ELF flows have a scratchpad"),
    ],
)
def test_bad_requests_are_refused_and_write_nothing(arguments, message):
    sources = write_kernels(padded=PADDED, vadd=VADD)
    assert message in weft("pack", *arguments, status=2).stderr
    assert sorted(path.name for path in Path().iterdir()) == sources


def test_limits_on_kernels_are_stated():
    many = write_kernels(**{f"k{i}": VADD for i in range(33)})
    assert "at most 32 kernels" in weft("pack", *many, "-o", "k.elf", status=2).stderr
    long = write_kernels(**{"n" * 49: VADD})
    assert "at most 48 letters" in weft("pack", *long, "-o", "k.elf", status=2).stderr
