// a * b. 6 stages.
module wk_float_multiply #(parameter E = 8, parameter F = 23) (
  input  wire         clk,
  input  wire         enable,
  input  wire [E+F:0] a, b,
  output wire [E+F:0] result
);
  wire           sign, nan, infinite;
  wire [13:0]    exponent;
  wire [2*F+1:0] digits;

  wk_float_product #(.E(E), .F(F)) product (
    .clk(clk), .enable(enable), .a(a), .b(b), .sign(sign), .exponent(exponent), .digits(digits),
    .nan(nan), .infinite(infinite));
  wk_float_round #(.E(E), .F(F), .WIDTH(2 * F + 2)) round (
    .clk(clk), .enable(enable), .sign(sign), .exponent(exponent), .digits(digits), .nan(nan),
    .infinite(infinite), .result(result));
endmodule
