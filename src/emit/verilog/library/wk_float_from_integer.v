// The float nearest to an integer. 5 stages.
module wk_float_from_integer #(
  parameter E = 8,
  parameter F = 23,
  parameter WIDTH = 32,
  parameter SIGNED = 0
) (
  input  wire             clk,
  input  wire             enable,
  input  wire [WIDTH-1:0] a,
  output wire [E+F:0]     result
);
  localparam EXPONENT = (1 << (E - 1)) + WIDTH - 2;
  localparam PADDING = F + 3 > WIDTH ? F + 3 - WIDTH : 1;

  wire             negative = SIGNED != 0 && a[WIDTH-1];
  reg              sign;
  reg  [WIDTH-1:0] magnitude;

  always @(posedge clk) if (enable) {sign, magnitude} <= {negative, negative ? -a : a};

  wk_float_round #(.E(E), .F(F), .WIDTH(WIDTH + PADDING), .TINY(0)) round (
    .clk(clk), .enable(enable), .sign(sign), .exponent(EXPONENT[13:0]),
    .digits({magnitude, {PADDING{1'b0}}}), .nan(1'b0), .infinite(1'b0), .result(result));
endmodule
