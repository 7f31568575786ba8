// Counts by halving; 0 gives WIDTH, which is below 256. 1 stage.
module wk_leading_zeros #(parameter WIDTH = 32) (
  input  wire             clk,
  input  wire             enable,
  input  wire [WIDTH-1:0] a,
  output reg  [7:0]       result
);
  localparam LEVELS = $clog2(WIDTH + 1);
  localparam PADDED = 1 << LEVELS;

  function [7:0] count(input [PADDED-1:0] bits);
    reg [PADDED-1:0] unread;
    integer level;
    begin
      unread = bits;
      count = 8'd0;
      for (level = LEVELS - 1; level >= 0; level = level - 1) begin
        count[level] = unread >> (PADDED - (1 << level)) == 0;
        if (count[level]) unread = unread << (1 << level);
      end
    end
  endfunction

  always @(posedge clk) if (enable) result <= count({a, {PADDED-WIDTH{1'b1}}});
endmodule
