// a + b. 7 stages.
module wk_float_add #(parameter E = 8, parameter F = 23) (
  input  wire         clk,
  input  wire         enable,
  input  wire [E+F:0] a, b,
  output wire [E+F:0] result
);
  // Stage 1: x is the larger in magnitude.
  reg  [E+F:0] x, y;
  wire         x_sign, y_sign, x_nan, y_nan, x_infinite, y_infinite;
  wire [13:0]  x_exponent, y_exponent;
  wire [F:0]   x_digits, y_digits;
  wk_float_unpack #(.E(E), .F(F)) x_parts (
    .a(x), .sign(x_sign), .exponent(x_exponent), .digits(x_digits), .nan(x_nan),
    .infinite(x_infinite));
  wk_float_unpack #(.E(E), .F(F)) y_parts (
    .a(y), .sign(y_sign), .exponent(y_exponent), .digits(y_digits), .nan(y_nan),
    .infinite(y_infinite));

  // Stage 2: y is aligned, with three more digits of which the last is sticky.
  wire [13:0]  gap = x_exponent - y_exponent;
  wire [5:0]   shift = gap[13:6] != 0 ? 6'd63 : gap[5:0];
  wire [F+3:0] y_wide = {y_digits, 3'd0};
  wire         lost = (y_wide & ~({F+4{1'b1}} << shift)) != 0;
  reg  [F+4:0] larger, smaller;
  reg          subtracts, sign_2, nan_2, infinite_2;
  reg  [13:0]  exponent_2;

  // Stage 3: the sum.
  reg [F+4:0] sum;
  reg         sign_3, nan_3, infinite_3;
  reg [13:0]  exponent_3;

  always @(posedge clk) if (enable) begin
    {x, y} <= a[E+F-1:0] < b[E+F-1:0] ? {b, a} : {a, b};

    larger <= {1'b0, x_digits, 3'd0};
    smaller <= {1'b0, y_wide >> shift} | {{F+4{1'b0}}, lost};
    subtracts <= x_sign != y_sign;
    sign_2 <= x_sign && (y_sign || x[E+F-1:0] != y[E+F-1:0]);  // x - x is +0.
    nan_2 <= x_nan || y_nan || (y_infinite && x_sign != y_sign);
    infinite_2 <= x_infinite;
    exponent_2 <= x_exponent + 14'd1;

    sum <= subtracts ? larger - smaller : larger + smaller;
    {sign_3, nan_3, infinite_3, exponent_3} <= {sign_2, nan_2, infinite_2, exponent_2};
  end

  wk_float_round #(.E(E), .F(F), .WIDTH(F + 5), .TINY(0)) round (
    .clk(clk), .enable(enable), .sign(sign_3), .exponent(exponent_3), .digits(sum), .nan(nan_3),
    .infinite(infinite_3), .result(result));
endmodule
