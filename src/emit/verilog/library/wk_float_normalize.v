// Takes a number apart so that the highest digit is 1, unless it is zero. 2 stages.
module wk_float_normalize #(parameter E = 8, parameter F = 23) (
  input  wire         clk,
  input  wire         enable,
  input  wire [E+F:0] a,
  output reg          sign,
  output reg  [13:0]  exponent,
  output reg  [F:0]   digits,
  output reg          nan,
  output reg          infinite
);
  reg  [E+F:0] held;
  wire [7:0]   zeros;
  wire [13:0]  held_exponent;
  wire [F:0]   held_digits;
  wire         held_sign, held_nan, held_infinite;

  wk_leading_zeros #(.WIDTH(F + 1)) count (
    .clk(clk), .enable(enable), .a({a[F +: E] != 0, a[F-1:0]}), .result(zeros));
  wk_float_unpack #(.E(E), .F(F)) parts (
    .a(held), .sign(held_sign), .exponent(held_exponent), .digits(held_digits), .nan(held_nan),
    .infinite(held_infinite));

  always @(posedge clk) if (enable) begin
    held <= a;
    {sign, nan, infinite} <= {held_sign, held_nan, held_infinite};
    exponent <= held_exponent - {6'd0, zeros};
    digits <= held_digits << zeros;
  end
endmodule
