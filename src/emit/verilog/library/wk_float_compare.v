// Gives {a < b, a == b}. Neither holds for a NaN, and the zeros are equal. 1 stage.
module wk_float_compare #(parameter E = 8, parameter F = 23) (
  input  wire         clk,
  input  wire         enable,
  input  wire [E+F:0] a, b,
  output reg  [1:0]   result
);
  wire [E+F-1:0] x = a[E+F-1:0];
  wire [E+F-1:0] y = b[E+F-1:0];
  wire unordered = (&x[F +: E] && x[F-1:0] != 0) || (&y[F +: E] && y[F-1:0] != 0);
  wire equal = a == b || (x | y) == 0;
  wire below = a[E+F] != b[E+F] ? a[E+F] : (x < y) != a[E+F];

  always @(posedge clk) if (enable) result <= unordered ? 2'b00 : {below && !equal, equal};
endmodule
