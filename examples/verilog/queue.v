// A producer that could send in every cycle feeds a checksum that takes three cycles a word. Once,
// the producer changes a word that is still waiting, which a ready/valid handshake forbids.
module producer(input clk, input rst, output out_valid, input out_ready, output reg [7:0] out_data);
  reg has_slipped;
  wire slips = out_data == 20 && !out_ready && !has_slipped;
  assign out_valid = !rst && out_data < 100;
  always @(posedge clk) begin
    has_slipped <= !rst && (has_slipped || slips);
    out_data <= rst ? 0 : out_data + ((out_valid && out_ready) || slips);
  end
endmodule

module checksum(input clk, input rst, input in_valid, output in_ready, input [7:0] in_data);
  reg [1:0] busy;
  reg [15:0] sum;
  assign in_ready = busy == 0;
  always @(posedge clk) begin
    busy <= rst ? 0 : in_ready ? (in_valid ? 2 : 0) : busy - 1;
    sum <= rst ? 0 : sum + (in_valid && in_ready ? in_data : 0);
  end
endmodule

module bench;
  reg clk = 0, rst = 1;
  wire words_valid, words_ready;
  wire [7:0] words_data;
  producer producer(clk, rst, words_valid, words_ready, words_data);
  checksum checksum(clk, rst, words_valid, words_ready, words_data);
  always #5 clk = !clk;
  initial begin
    $dumpfile("queue.vcd");
    $dumpvars;
    #22 rst = 0;
    #3000 $finish;
  end
endmodule
