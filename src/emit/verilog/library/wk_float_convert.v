// To the format with TO_E bits of exponent and TO_F of fraction. 4 stages.
module wk_float_convert #(
  parameter E = 8,
  parameter F = 23,
  parameter TO_E = 11,
  parameter TO_F = 52
) (
  input  wire               clk,
  input  wire               enable,
  input  wire [E+F:0]       a,
  output wire [TO_E+TO_F:0] result
);
  localparam [13:0] BIAS = (1 << (E - 1)) - 1;
  localparam [13:0] TO_BIAS = (1 << (TO_E - 1)) - 1;
  localparam PADDING = TO_F > F ? TO_F - F + 2 : 2;

  wire        a_sign, a_nan, a_infinite;
  wire [13:0] a_exponent;
  wire [F:0]  a_digits;
  wk_float_unpack #(.E(E), .F(F)) a_parts (
    .a(a), .sign(a_sign), .exponent(a_exponent), .digits(a_digits), .nan(a_nan),
    .infinite(a_infinite));
  wk_float_round #(.E(TO_E), .F(TO_F), .WIDTH(F + 1 + PADDING), .TINY(TO_E < E ? 1 : 0)) round (
    .clk(clk), .enable(enable), .sign(a_sign), .exponent(a_exponent - BIAS + TO_BIAS),
    .digits({a_digits, {PADDING{1'b0}}}), .nan(a_nan), .infinite(a_infinite), .result(result));
endmodule
