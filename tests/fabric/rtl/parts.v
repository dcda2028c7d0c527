// The parts of which generated designs are made. With its default parameters, each moves a token in
// every cycle.
`timescale 1ns/1ps
`define IN(p, w) input p``_valid, output p``_ready, input [w-1:0] p``_data
`define OUT(p, w) output p``_valid, input p``_ready, output [w-1:0] p``_data

// It is free EVERY cycles after it was used; or, with PERCENT, in that share of all cycles.
module pace #(parameter EVERY = 1, PERCENT = 100, SEED = 1)(input clk, used, output free);
  integer left = 0, seed = SEED;
  reg is_lucky = 1;
  assign free = left == 0 && is_lucky;
  always @(posedge clk) begin
    left <= used ? EVERY - 1 : left - (left > 0);
    is_lucky <= $unsigned($random(seed)) % 100 < PERCENT;
  end
endmodule

module source #(parameter W = 8, N = 1, EVERY = 1, PERCENT = 100, SEED = 1)(input clk, rst, `OUT(out, W));
  integer sent = 0;
  reg is_held = 0;
  wire free;
  pace #(EVERY, PERCENT, SEED) p(clk, out_valid && out_ready, free);
  assign out_valid = !rst && sent < N && (free || is_held), out_data = sent;
  always @(posedge clk) begin
    is_held <= out_valid && !out_ready;
    sent <= sent + (out_valid && out_ready);
  end
endmodule

// With COY, its ready waits for valid.
module sink #(parameter W = 8, N = 1, EVERY = 1, PERCENT = 100, SEED = 1, COY = 0)(
    input clk, rst, `IN(in, W), output done);
  integer taken = 0;
  wire free;
  pace #(EVERY, PERCENT, SEED) p(clk, in_valid && in_ready, free);
  assign in_ready = free && (in_valid || !COY), done = taken >= N;
  always @(posedge clk) taken <= taken + (in_valid && in_ready);
endmodule

// Its flags are registers, so with DEPTH 1 it passes a token in every second cycle.
module fifo #(parameter W = 8, DEPTH = 2)(input clk, rst, `IN(in, W), `OUT(out, W));
  reg [W-1:0] slots[0:DEPTH-1];
  integer w = 0, r = 0;
  assign in_ready = w - r < DEPTH, out_valid = w != r, out_data = slots[r % DEPTH];
  always @(posedge clk) begin
    if (in_valid && in_ready) begin slots[w % DEPTH] <= in_data; w <= w + 1; end
    if (out_valid && out_ready) r <= r + 1;
  end
endmodule

// A pipeline that stalls as a whole, and starts a token EVERY so many cycles.
module unit #(parameter W = 8, LATENCY = 1, EVERY = 1)(input clk, rst, `IN(in, W), `OUT(out, W));
  reg [LATENCY-1:0] has = 0;
  reg [LATENCY*W-1:0] words = 0;
  wire free;
  wire moves = !out_valid || out_ready;
  pace #(EVERY) p(clk, in_valid && in_ready, free);
  assign in_ready = moves && free, out_valid = has[LATENCY-1], out_data = words[LATENCY*W-1-:W];
  always @(posedge clk) if (moves) begin
    has <= {has, in_valid && in_ready};
    words <= {words, in_data + 1'b1};
  end
endmodule

// It works on one token for CYCLES, and takes the next as it gives that.
module iterative #(parameter W = 8, CYCLES = 1)(input clk, rst, `IN(in, W), `OUT(out, W));
  integer left = 0;
  reg has = 0;
  reg [W-1:0] word = 0;
  assign out_valid = has && left == 0, in_ready = !has || (out_valid && out_ready), out_data = word;
  always @(posedge clk)
    if (in_valid && in_ready) begin has <= 1; left <= CYCLES - 1; word <= ~in_data; end
    else if (out_valid && out_ready) has <= 0;
    else left <= left - (left > 0);
endmodule

module splitter #(parameter W = 8)(input clk, rst, `IN(in, W), `OUT(out0, W), `OUT(out1, W));
  reg [1:0] given = 0;
  wire [1:0] over = given | {out1_valid && out1_ready, out0_valid && out0_ready};
  assign out0_valid = in_valid && !given[0], out1_valid = in_valid && !given[1], in_ready = &over;
  assign out0_data = in_data, out1_data = ~in_data;
  always @(posedge clk) given <= &over ? 0 : over;
endmodule

module joiner #(parameter W = 8)(input clk, rst, `IN(in0, W), `IN(in1, W), `OUT(out, W));
  assign out_valid = in0_valid && in1_valid, out_data = in0_data ^ in1_data;
  assign in0_ready = in1_valid && out_ready, in1_ready = in0_valid && out_ready;
endmodule

module arbiter #(parameter W = 8, FAIR = 1)(input clk, rst, `IN(in0, W), `IN(in1, W), `OUT(out, W));
  reg last = 1, is_held = 0;
  wire pick = is_held ? last : in0_valid && in1_valid ? FAIR && !last : in1_valid;
  assign out_valid = in0_valid || in1_valid, out_data = pick ? in1_data : in0_data;
  assign in0_ready = out_ready && !pick, in1_ready = out_ready && pick;
  always @(posedge clk) if (out_valid) begin last <= pick; is_held <= !out_ready; end
endmodule

module narrower #(parameter W = 8, RATIO = 2)(input clk, rst, `IN(in, W), `OUT(out, W/RATIO));
  integer left = 0;
  reg [W-1:0] word = 0;
  assign out_valid = left > 0, in_ready = left == 0 || (left == 1 && out_ready), out_data = word;
  always @(posedge clk)
    if (in_valid && in_ready) begin left <= RATIO; word <= in_data; end
    else if (out_valid && out_ready) begin left <= left - 1; word <= word >> W / RATIO; end
endmodule

module widener #(parameter W = 8, RATIO = 2)(input clk, rst, `IN(in, W), `OUT(out, W*RATIO));
  integer held = 0;
  reg [W*RATIO-1:0] word = 0;
  assign out_valid = held == RATIO, in_ready = !out_valid || out_ready, out_data = word;
  always @(posedge clk) if (in_ready) begin
    held <= held % RATIO + in_valid;
    if (in_valid) word <= {word, in_data};
  end
endmodule

// Each side sees the other's count two of its own cycles late.
module crossing #(parameter W = 8, DEPTH = 16)(input wr_clk, rd_clk, rst, `IN(in, W), `OUT(out, W));
  reg [W-1:0] slots[0:DEPTH-1];
  integer w = 0, r = 0, w1 = 0, w2 = 0, r1 = 0, r2 = 0;
  assign in_ready = w - r2 < DEPTH, out_valid = w2 != r, out_data = slots[r % DEPTH];
  always @(posedge wr_clk) begin
    {r2, r1} <= {r1, r};
    if (in_valid && in_ready) begin slots[w % DEPTH] <= in_data; w <= w + 1; end
  end
  always @(posedge rd_clk) begin
    {w2, w1} <= {w1, w};
    if (out_valid && out_ready) r <= r + 1;
  end
endmodule

// It reads N bursts of BEATS, with up to OPEN unanswered. It asks EVERY so many cycles, THINKs after
// each answer, and takes a beat every TAKE cycles.
module reader #(parameter N = 1, BEATS = 1, OPEN = 64, EVERY = 1, THINK = 0, TAKE = 1)(
    input clk, rst, output m_arvalid, input m_arready, output [15:0] m_araddr, output [7:0] m_arlen,
    input m_rvalid, output m_rready, input [31:0] m_rdata, input m_rlast, output done);
  integer asked = 0, answered = 0;
  reg is_held = 0;
  wire may_ask, has_thought;
  wire ends = m_rvalid && m_rready && m_rlast;
  pace #(EVERY) asking(clk, m_arvalid && m_arready, may_ask);
  pace #(THINK + 1) thinking(clk, ends, has_thought);
  pace #(TAKE) taking(clk, m_rvalid && m_rready, m_rready);
  assign m_arvalid = is_held || (!rst && asked < N && asked - answered < OPEN && may_ask && has_thought);
  assign m_araddr = 4 * BEATS * asked, m_arlen = BEATS - 1, done = answered == N;
  always @(posedge clk) begin
    is_held <= m_arvalid && !m_arready;
    asked <= asked + (m_arvalid && m_arready);
    answered <= answered + ends;
  end
endmodule

// It queues up to ROOM requests, answers each after LATENCY, and gives a beat EVERY so many cycles.
module read_memory #(parameter ROOM = 64, LATENCY = 1, EVERY = 1)(
    input clk, rst, input s_arvalid, output s_arready, input [15:0] s_araddr, input [7:0] s_arlen,
    output s_rvalid, input s_rready, output [31:0] s_rdata, output s_rlast);
  integer due[0:ROOM-1], lengths[0:ROOM-1], w = 0, r = 0, beat = 0, now = 0;
  wire free;
  pace #(EVERY) p(clk, s_rvalid && s_rready, free);
  assign s_arready = w - r < ROOM, s_rvalid = w != r && now >= due[r % ROOM] && free;
  assign s_rdata = beat, s_rlast = s_rvalid && beat == lengths[r % ROOM];
  always @(posedge clk) begin
    now <= now + 1;
    if (s_arvalid && s_arready) begin
      due[w % ROOM] <= now + LATENCY; lengths[w % ROOM] <= s_arlen; w <= w + 1;
    end
    if (s_rvalid && s_rready) begin beat <= s_rlast ? 0 : beat + 1; r <= r + s_rlast; end
  end
endmodule

// It gives a beat EVERY so many cycles, and begins a burst's data with its request.
module writer #(parameter N = 1, BEATS = 1, OPEN = 64, EVERY = 1)(
    input clk, rst, output m_awvalid, input m_awready, output [15:0] m_awaddr, output [7:0] m_awlen,
    output m_wvalid, input m_wready, output [31:0] m_wdata, output m_wlast,
    input m_bvalid, output m_bready, output done);
  integer asked = 0, beats = 0, answered = 0;
  wire free;
  pace #(EVERY) p(clk, m_wvalid && m_wready, free);
  assign m_awvalid = !rst && asked < N && asked - answered < OPEN && asked <= beats / BEATS + 1;
  assign m_wvalid = beats / BEATS < asked + m_awvalid && free, m_wlast = beats % BEATS == BEATS - 1;
  assign m_awaddr = 4 * BEATS * asked, m_awlen = BEATS - 1, m_wdata = beats;
  assign m_bready = 1, done = answered == N;
  always @(posedge clk) begin
    asked <= asked + (m_awvalid && m_awready);
    beats <= beats + (m_wvalid && m_wready);
    answered <= answered + m_bvalid;
  end
endmodule

module write_memory #(parameter LATENCY = 1, EVERY = 1)(
    input clk, rst, input s_awvalid, output s_awready, input [15:0] s_awaddr, input [7:0] s_awlen,
    input s_wvalid, output s_wready, input [31:0] s_wdata, input s_wlast,
    output s_bvalid, input s_bready);
  reg [LATENCY-1:0] ends = 0;
  pace #(EVERY) p(clk, s_wvalid && s_wready, s_wready);
  assign s_awready = 1, s_bvalid = ends[LATENCY-1];
  always @(posedge clk) ends <= {ends, s_wvalid && s_wready && s_wlast};
endmodule

// A register that starts with a token, to close a loop.
module primed #(parameter W = 8)(input clk, rst, `IN(in, W), `OUT(out, W));
  integer held = 1;
  assign in_ready = held < 2, out_valid = held > 0, out_data = 0;
  always @(posedge clk) held <= held + (in_valid && in_ready) - (out_valid && out_ready);
endmodule
