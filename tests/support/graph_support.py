"""Writes graphs as Morpher and CGRA-Mapper do."""

import json


class Morpher:
    def __init__(self):
        self.nodes = []

    def add(self, op, const=None, name=None, **inputs):
        """Each input is a node, by its type of edge; `N` is a predicate that must fail."""
        self.nodes.append({"op": op, "const": const, "name": name, "in": [], "out": []})
        for kind, source in inputs.items():
            self.connect(source, len(self.nodes) - 1, kind)
        return len(self.nodes) - 1

    def connect(self, source, target, kind, nextiter=0):
        npb = f'NPB="{int(kind == "N")}" ' if kind in "PN" else ""
        kind = kind.replace("N", "P")
        self.nodes[target]["in"].append(f'<Input idx="{source}"/>')
        self.nodes[source]["out"].append(
            f'<Output idx="{target}" nextiter="{nextiter}" {npb}type="{kind}"/>'
        )

    def text(self):
        lines = ["<MutexBB>", "</MutexBB>", f'<DFG count="{len(self.nodes)}">']
        for idx, node in enumerate(self.nodes):
            const = "" if node["const"] is None else f'CONST="{node["const"]}"'
            block = node.get("block", idx)
            lines += [f'<Node idx="{idx}" ASAP="0" ALAP="0"BB="{block}"{const}>']
            lines += [f"<OP>{node['op']}</OP>"]
            if node["name"]:
                lines += [f'<BasePointerName size="4">{node["name"]}</BasePointerName>']
            lines += ["<Inputs>", *node["in"], "</Inputs>", "<Outputs>", *node["out"], "</Outputs>"]
            parents = [f'<RecParent idx="{parent}"/>' for parent in node.get("before", [])]
            lines += ["<RecParents>", *parents, "</RecParents>", "</Node>"]
        return "\n".join([*lines, "</DFG>"])


def cgra_mapper_files(nodes):
    """Its JSON and its DOT, for a list of opcodes with their predecessors."""
    entries = [
        {
            "id": i,
            "org_opt": opcode,
            "pre": sources,
            "succ": [[k for k, (_, others) in enumerate(nodes) if i in others]],
        }
        for i, (opcode, sources) in enumerate(nodes)
    ]
    names = [f"Node{i}{opcode}" for i, (opcode, _) in enumerate(nodes)]
    lines = [f'{name}[shape=record, label="{name}"];' for name in names]
    lines += [f"{names[s]} -> {names[i]}" for i, (_, sources) in enumerate(nodes) for s in sources]
    dot = "digraph \"DFG for'kernel' function\" {\n" + "\n".join(lines) + "\n}\n"
    return json.dumps(entries[::-1], indent=2), dot
