// A counter feeds a register, whose reader is ready in every third cycle. It traces itself:
//   $ verilator --binary pipeline.sv -LDFLAGS "$(pkg-config --libs weft-trace)" && obj_dir/Vpipeline
//   $ weft info pipeline.weft
module pipeline;
  import "DPI-C" function chandle weft_trace_open(string path, string name);
  import "DPI-C" function int weft_trace_node(chandle trace, string name);
  import "DPI-C" function int weft_trace_channel(chandle trace, string name, int from, int to);
  import "DPI-C" function void weft_trace_handshake(chandle trace, int channel, int valid, int ready);
  import "DPI-C" function void weft_trace_data(chandle trace, int channel, longint unsigned value);
  import "DPI-C" function void weft_trace_cycle(chandle trace);
  import "DPI-C" function int weft_trace_close(chandle trace);

  localparam int OUTSIDE = -1, TOKENS = 20;

  logic clk = 0, held_valid = 0;
  int cycle = 0, sent = 0, held = 0;
  wire sent_valid = sent < TOKENS, held_ready = cycle % 3 == 2, sent_ready = !held_valid || held_ready;
  always #5 clk = !clk;

  chandle trace;
  int counter, register, numbers, squares;
  initial begin
    trace = weft_trace_open("pipeline.weft", "pipeline");
    counter = weft_trace_node(trace, "counter");
    register = weft_trace_node(trace, "square");
    numbers = weft_trace_channel(trace, "numbers", counter, register);
    squares = weft_trace_channel(trace, "squares", register, OUTSIDE);
  end

  always @(posedge clk) begin
    weft_trace_handshake(trace, numbers, int'(sent_valid), int'(sent_ready));
    weft_trace_data(trace, numbers, longint'(sent));
    weft_trace_handshake(trace, squares, int'(held_valid), int'(held_ready));
    weft_trace_data(trace, squares, longint'(held));
    weft_trace_cycle(trace);

    cycle <= cycle + 1;
    if (sent_ready) begin
      held_valid <= sent_valid;
      held <= sent * sent;
      if (sent_valid) sent <= sent + 1;
    end
    if (!sent_valid && !held_valid) $finish;
  end

  final if (weft_trace_close(trace) != 0) $stop;
endmodule
