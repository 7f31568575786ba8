// a / b. F + 9 stages.
module wk_float_divide #(parameter E = 8, parameter F = 23, parameter SERIAL = 0) (
  input  wire         clk,
  input  wire         enable,
  input  wire [E+F:0] a, b,
  output wire [E+F:0] result
);
  localparam [13:0] BIAS = (1 << (E - 1)) - 1;
  localparam STEPS = F + 3;

  wire        a_sign, b_sign, a_nan, b_nan, a_infinite, b_infinite;
  wire [13:0] a_exponent, b_exponent;
  wire [F:0]  a_digits, b_digits;
  wk_float_normalize #(.E(E), .F(F)) a_parts (
    .clk(clk), .enable(enable), .a(a), .sign(a_sign), .exponent(a_exponent), .digits(a_digits),
    .nan(a_nan), .infinite(a_infinite));
  wk_float_normalize #(.E(E), .F(F)) b_parts (
    .clk(clk), .enable(enable), .a(b), .sign(b_sign), .exponent(b_exponent), .digits(b_digits),
    .nan(b_nan), .infinite(b_infinite));

  wire a_zero = !a_digits[F];
  wire b_zero = !b_digits[F];
  wire invalid = a_nan || b_nan || (a_zero && b_zero) || (a_infinite && b_infinite);
  wire [STEPS-1:0] rest, quotient;
  wire             sign, nan, infinite, zero;
  wire [13:0]      exponent;
  wk_digits #(.WIDTH(STEPS), .SERIAL(SERIAL), .LEAD(2)) steps (
    .clk(clk), .enable(enable), .first_rest({3'd0, a_digits[F:1]}),
    .first_digits({a_digits[0], {STEPS-1{1'b0}}}), .operand({2'd0, b_digits}), .rest(rest),
    .digits(quotient));
  wk_delay #(.WIDTH(18), .DEPTH(SERIAL != 0 ? 1 : STEPS)) beside (
    .clk(clk), .enable(enable),
    .a({a_sign != b_sign, invalid, a_infinite || b_zero, b_infinite,
        a_exponent - b_exponent + BIAS}),
    .result({sign, nan, infinite, zero, exponent}));

  wk_float_round #(.E(E), .F(F), .WIDTH(STEPS + 1)) round (
    .clk(clk), .enable(enable), .sign(sign), .exponent(exponent),
    .digits(zero ? {STEPS+1{1'b0}} : {quotient, rest != 0}), .nan(nan), .infinite(infinite),
    .result(result));
endmodule
