// The exact product of two numbers, in the form that wk_float_round takes. 2 stages.
module wk_float_product #(parameter E = 8, parameter F = 23) (
  input  wire           clk,
  input  wire           enable,
  input  wire [E+F:0]   a, b,
  output wire           sign,
  output wire [13:0]    exponent,
  output wire [2*F+1:0] digits,
  output wire           nan,
  output wire           infinite
);
  localparam [13:0] BIAS = (1 << (E - 1)) - 1;

  wire        a_sign, b_sign, a_nan, b_nan, a_infinite, b_infinite;
  wire [13:0] a_exponent, b_exponent;
  wire [F:0]  a_digits, b_digits;
  wk_float_unpack #(.E(E), .F(F)) a_parts (
    .a(a), .sign(a_sign), .exponent(a_exponent), .digits(a_digits), .nan(a_nan),
    .infinite(a_infinite));
  wk_float_unpack #(.E(E), .F(F)) b_parts (
    .a(b), .sign(b_sign), .exponent(b_exponent), .digits(b_digits), .nan(b_nan),
    .infinite(b_infinite));

  wire invalid = a_nan || b_nan || (a_infinite && b_digits == 0) || (b_infinite && a_digits == 0);
  wk_multiply #(.WIDTH(F + 1), .KEPT(2 * F + 2)) multiply (
    .clk(clk), .enable(enable), .a(a_digits), .b(b_digits), .result(digits));
  wk_delay #(.WIDTH(17), .DEPTH(2)) beside (
    .clk(clk), .enable(enable),
    .a({a_sign != b_sign, invalid, a_infinite || b_infinite,
        a_exponent + b_exponent - BIAS + 14'd1}),
    .result({sign, nan, infinite, exponent}));
endmodule
