// The square root. F + 10 stages.
module wk_float_sqrt #(parameter E = 8, parameter F = 23, parameter SERIAL = 0) (
  input  wire         clk,
  input  wire         enable,
  input  wire [E+F:0] a,
  output wire [E+F:0] result
);
  localparam [13:0] BIAS = (1 << (E - 1)) - 1;
  localparam STEPS = F + 4;

  wire        a_sign, a_nan, a_infinite;
  wire [13:0] a_exponent;
  wire [F:0]  a_digits;
  wk_float_normalize #(.E(E), .F(F)) a_parts (
    .clk(clk), .enable(enable), .a(a), .sign(a_sign), .exponent(a_exponent), .digits(a_digits),
    .nan(a_nan), .infinite(a_infinite));

  // An odd power of two goes into the digits. The root's first digit is 0, so that the rest fits.
  wire [13:0]      twice = a_exponent + BIAS;
  wire [STEPS-1:0] radicand = twice[0] ? {2'd0, a_digits, 1'b0} : {3'd0, a_digits};
  wire [STEPS-1:0] rest, root;
  wire             sign, nan, infinite;
  wire [13:0]      exponent;
  wk_digits #(.WIDTH(STEPS), .ROOT(1), .SERIAL(SERIAL), .LEAD(2)) steps (
    .clk(clk), .enable(enable), .first_rest({STEPS{1'b0}}), .first_digits({STEPS{1'b0}}),
    .operand(radicand), .rest(rest), .digits(root));
  wk_delay #(.WIDTH(17), .DEPTH(SERIAL != 0 ? 1 : STEPS)) beside (
    .clk(clk), .enable(enable),
    .a({a_sign, a_nan || (a_sign && a_digits[F]), a_infinite, {1'b0, twice[13:1]} + 14'd1}),
    .result({sign, nan, infinite, exponent}));

  wk_float_round #(.E(E), .F(F), .WIDTH(STEPS + 1), .TINY(0)) round (
    .clk(clk), .enable(enable), .sign(sign), .exponent(exponent), .digits({root, rest != 0}),
    .nan(nan), .infinite(infinite), .result(result));
endmodule
