// Counts the ones. 1 stage.
module wk_bit_count #(parameter WIDTH = 32) (
  input  wire             clk,
  input  wire             enable,
  input  wire [WIDTH-1:0] a,
  output reg  [7:0]       result
);
  function [7:0] count(input [WIDTH-1:0] bits);
    integer i;
    begin
      count = 8'd0;
      for (i = 0; i < WIDTH; i = i + 1) count = count + {7'd0, bits[i]};
    end
  endfunction

  always @(posedge clk) if (enable) result <= count(a);
endmodule
