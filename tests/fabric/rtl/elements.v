// The fabric's elements as hardware, written from the table of timings in docs/fabric.md.
`timescale 1ns/1ps

// A place that is emptied can be filled only in the next cycle.
module buffer #(parameter DEPTH = 2) (
    input clk, rst, put, input [31:0] value, output has_room,
    output offers, input is_taken, output [31:0] head);
  reg [31:0] places[0:DEPTH-1];
  reg [31:0] held, first, next;
  wire get = offers && is_taken;
  assign has_room = held < DEPTH;
  assign offers = held != 0;
  assign head = places[first];
  always @(posedge clk)
    if (rst) {held, first, next} <= 0;
    else begin
      held <= held + {31'b0, put} - {31'b0, get};
      if (put) places[next] <= value;
      if (put) next <= next == DEPTH - 1 ? 0 : next + 1;
      if (get) first <= first == DEPTH - 1 ? 0 : first + 1;
    end
endmodule

// A FIFO, or one crossing of a switch, whose token goes all its ways at once.
module crossing #(parameter WAYS = 1, DEPTH = 2) (
    input clk, rst, in_valid, output in_ready, input [31:0] in_data,
    output [WAYS-1:0] outs_valid, input [WAYS-1:0] outs_ready, output [32*WAYS-1:0] outs);
  wire [WAYS-1:0] room;
  assign in_ready = &room;
  genvar w;
  for (w = 0; w < WAYS; w = w + 1) begin : way
    buffer #(DEPTH) b(clk, rst, in_valid && in_ready, in_data, room[w],
                      outs_valid[w], outs_ready[w], outs[32*w+:32]);
  end
endmodule

// A result holds its place in the buffer from the cycle in which it is begun.
module pipeline #(parameter LATENCY = 1, DEPTH = 2, DROPPED = 0) (
    input clk, rst, begins, input [31:0] value, output has_room, output reg [31:0] under_way,
    output offers, input is_taken, output [31:0] head);
  reg [32:0] stages[0:LATENCY-1];
  reg [31:0] reserved;
  wire [32:0] last = LATENCY == 1 ? {begins, value} : stages[LATENCY == 1 ? 0 : LATENCY-2];
  wire unused;
  integer s;
  assign has_room = DROPPED != 0 || reserved < DEPTH;
  buffer #(DEPTH) b(clk, rst, last[32], last[31:0], unused, offers, is_taken, head);
  always @(posedge clk) begin
    stages[0] <= rst ? 0 : {begins, value};
    for (s = 1; s < LATENCY; s = s + 1) stages[s] <= rst ? 0 : stages[s-1];
    under_way <= rst ? 0 : under_way + {31'b0, begins} - {31'b0, last[32]};
    reserved <= rst ? 0 : reserved + {31'b0, begins} - {31'b0, offers && is_taken};
  end
endmodule

// A processing element or a port. An operand that is not ROUTED is a constant, and always there;
// unless it is FED from the unit's result register, and there once no result is under way.
module unit #(
    parameter [63:0] OP = "add", parameter [2:0] ROUTED = 0, FED = 0, parameter [1:0] DROPPED = 0,
    parameter LATENCY = 1, DEPTH = 2, OUTSTANDING = 1 << 30, LIMIT = 1 << 30, FIRST = 0) (
    input clk, rst, input [2:0] ins_valid, output [2:0] ins_ready, input [95:0] ins,
    output [1:0] outs_valid, input [1:0] outs_ready, output [63:0] outs,
    output [31:0] address, input [31:0] loaded, output writes, output [31:0] stored, output busy);
  reg [31:0] fired, latest;
  wire [31:0] a = FED[0] ? latest : ins[31:0], b = FED[1] ? latest : ins[63:32], c = ins[95:64];
  wire [31:0] under_way[0:1];
  wire [2:0] present = ins_valid | ~ROUTED;
  wire [2:0] needed = ROUTED & (OP == "carry" || OP == "init" ? {3{fired != 0}}
                              : OP != "merge" ? 3'b111 : !present[0] ? 3'b001 : a != 0 ? 3'b011 : 3'b101);
  wire [2:0] satisfied = (present | ~needed) & ~(FED & {3{under_way[0] != 0}});
  wire side = OP == "branch" && present[0] && a == 0;
  wire [1:0] room;
  wire able = fired < LIMIT && room[side] && under_way[0] + under_way[1] < OUTSTANDING;
  wire fires = !rst && able && &satisfied;
  wire [31:0] value =
      OP == "add" ? a + b : OP == "sub" ? a - b : OP == "mul" ? a * b : OP == "xor" ? a ^ b
    : OP == "and" ? a & b : OP == "eq" ? {31'b0, a == b} : OP == "index" ? fired
    : OP == "input" || OP == "load" ? loaded : OP == "branch" ? b : OP == "merge" ? (a != 0 ? b : c)
    : OP == "store" || fired != 0 ? a : FIRST;
  assign ins_ready = {3{able}} & needed & {&satisfied[1:0], satisfied[2] & satisfied[0], &satisfied[2:1]};
  assign address = OP == "input" || OP == "output" ? fired : a;
  assign writes = fires && (OP == "store" || OP == "output");
  assign stored = OP == "store" ? b : a;
  assign busy = fires || under_way[0] != 0 || under_way[1] != 0;
  genvar r;
  for (r = 0; r < 2; r = r + 1) begin : result
    pipeline #(LATENCY, DEPTH, {31'b0, DROPPED[r]}) p(clk, rst, fires && side == r, value, room[r], under_way[r],
                                             outs_valid[r], outs_ready[r], outs[32*r+:32]);
  end
  always @(posedge clk) fired <= rst ? 0 : fired + {31'b0, fires};
  always @(posedge clk) latest <= rst ? FIRST : fires ? value : latest;
endmodule
