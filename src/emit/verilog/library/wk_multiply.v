// The low KEPT bits of an unsigned product, from two products of half the size. 2 stages.
module wk_multiply #(parameter WIDTH = 32, parameter KEPT = WIDTH) (
  input  wire             clk,
  input  wire             enable,
  input  wire [WIDTH-1:0] a, b,
  output reg  [KEPT-1:0]  result
);
  localparam HALF = WIDTH / 2;

  reg [KEPT-1:0] low, high;

  always @(posedge clk) if (enable) begin
    low <= a * b[HALF-1:0];
    high <= a * b[WIDTH-1:HALF];
    result <= low + (high << HALF);
  end
endmodule
