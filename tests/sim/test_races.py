"""A run either gives what its iterations give one after another, or is a fault."""

import random

import numpy as np
import pytest
from fabric_support import events, firings, simulate, summary
from support import scaled

HISTOGRAM = """digraph { x [type=input]; one [type=const, value=1]; get [opcode=load, array=bins]
    more [opcode=add]; put [opcode=store, array=bins]
    x -> get -> more; one -> more; x -> put; more -> put }"""


def test_a_load_that_overtakes_a_store_names_both_and_the_cycle():
    failure = simulate(HISTOGRAM, "--size=bins=4", x=[3] * 100, outputs=["bins"], status=1).stderr
    cycle = firings("put")[0]
    overtaking = sum(load <= cycle for load in firings("get")) - 1
    assert f'cycle {cycle}: node "put": a race in memory: the load "get" of iteration' in failure
    assert f'{overtaking} overtook this store of iteration 0, at address 3 of "bins"' in failure
    assert events()[-1]["name"] == "put"
    assert [finding["id"] for finding in summary()["findings"]] == ["memory-race"]


def test_addresses_that_come_back_only_after_the_store_are_no_race():
    x = np.arange(400) % 100
    assert simulate(HISTOGRAM, "--size=bins=100", x=x, outputs=["bins"]).bins.tolist() == [4] * 100


def test_a_store_that_changes_nothing_is_no_race():
    kernel = HISTOGRAM.replace("value=1", "value=0")
    assert simulate(kernel, x=[1] * 50, bins=[5, 6], outputs=["bins"]).bins.tolist() == [5, 6]


def test_a_late_store_may_not_undo_one_that_changed_nothing():
    """m[i + 1] = x[i]; m[i] = 0;"""
    kernel = """digraph { x [type=input]; i [type=index]; one [type=const, value=1]
        zero [type=const, value=0]; j [opcode=add]; slow [opcode=div]
        node [opcode=store, array=m]; set; clear
        i -> j; one -> j; x -> slow; one -> slow; j -> set; slow -> set
        i -> clear; zero -> clear }"""
    failure = simulate(kernel, "--size=m=5", x=[5, 6, 7, 8], status=1).stderr
    assert 'node "set": a race in memory: the store "clear" of iteration 1' in failure


# y[i] = m[a[i]]; if (c[i]) m[b[i]] = v[i];  where either access may be slow to get its address
GATHER_AND_SCATTER = """digraph { node [type=input]; a; b; c; v; node [type=op]; y [type=output]
    slow_a [opcode=abs]; slow_b [opcode=move]; get [opcode=load, array=m]; a -> slow_a -> get -> y
    at [opcode=branch]; value [opcode=branch]; put [opcode=store, array=m]
    c -> at; b -> slow_b -> at; c -> value; v -> value; at -> put; value -> put }"""


def test_any_run_that_completes_is_in_order_and_any_other_is_not():
    statuses = set()
    for seed in range(scaled(36)):
        choose, data = random.Random(seed), np.random.default_rng(seed)
        size = choose.choice([8, 300, 3000])
        a, b = data.integers(0, size, (2, 60))
        c, v, m = data.integers(0, 2, 60) * (a != b), np.arange(60) + 1, np.zeros(size, int)
        settings = {choose.choice(["latency.abs", "latency.move"]): 20}
        inputs = {"a": a, "b": b, "c": c, "v": v, "m": m}
        result = simulate(GATHER_AND_SCATTER, **inputs, settings=settings, status=None)
        statuses.add(result.returncode)
        stored = np.flatnonzero(c)
        order = sorted(
            [(cycle, 0, i) for i, cycle in enumerate(firings("get"))]
            + [(cycle, 1, i) for i, cycle in zip(stored, firings("put"), strict=False)]
        )
        overtaken = any(
            (a, b)[first][i] == (a, b)[second][j] and i > j and first + second
            for n, (_, first, i) in enumerate(order)
            for _, second, j in order[n + 1 :]
        )
        assert result.returncode == overtaken, (seed, result.stderr)
    assert statuses == {0, 1}


def test_loads_that_wait_for_the_last_store_may_read_in_any_order():
    """Stores x, and then reads it backwards."""
    kernel = """digraph { x [type=input]; y [type=output]; i [type=index]; n [type=count]
        one [type=const, value=1]; put [opcode=store, array=m]; i -> put; x -> put
        last [opcode=sub]; n -> last; one -> last; back [opcode=sub]; last -> back; i -> back
        going [opcode=ne]; put -> going; last -> going
        done [opcode=branch]; going -> done; put -> done
        gate [opcode=merge]; i -> gate; one -> gate; done -> gate [when=false]
        get [opcode=load, array=m]; back -> get; gate -> get; get -> y }"""
    result = simulate(kernel, x=range(1, 31), outputs="y", settings={"fifo.depth": 40})
    assert result.y.tolist() == list(range(30, 0, -1))


@pytest.mark.parametrize(("load", "status"), [("i2_load", 0), ("i12_load", 1)])
def test_cgra_mes_names_give_the_order_within_an_iteration(load, status):
    kernel = f"""digraph {{ k [opcode=const, constVal=4]; at [opcode=add]; late [opcode=mul]
        i7_store [opcode=store]; {load} [opcode=load]; at -> at; k -> at; at -> late; k -> late
        at -> {load}; at -> i7_store [operand=addr]; late -> i7_store [operand=data] }}"""
    simulate(kernel, "--count=9", "--size=memory=10", status=status)


@pytest.mark.parametrize(("other", "status"), [(4, 1), (7, 1), (8, 0), (3, 0)])
def test_accesses_of_different_widths_race_where_they_overlap(other, status):
    graph = f"""<DFG count="3">
    <Node idx="1" CONST="4"><OP>LOAD</OP><Outputs><Output idx="2" type="I1"/></Outputs></Node>
    <Node idx="2" CONST="1"><OP>ADD</OP><Outputs><Output idx="3" type="I1"/></Outputs></Node>
    <Node idx="3" CONST="{other}"><OP>STOREB</OP></Node></DFG>"""
    simulate(graph, "--count=50", "--size=memory=4", status=status)
