// Truncates and clamps; a NaN gives 0. 2 stages.
module wk_float_to_integer #(
  parameter E = 8,
  parameter F = 23,
  parameter WIDTH = 32,
  parameter SIGNED = 0
) (
  input  wire             clk,
  input  wire             enable,
  input  wire [E+F:0]     a,
  output reg  [WIDTH-1:0] result
);
  localparam [13:0] BIAS = (1 << (E - 1)) - 1;
  localparam BITS = SIGNED != 0 ? WIDTH - 1 : WIDTH;
  localparam [WIDTH-1:0] HIGHEST = {WIDTH{1'b1}} >> (WIDTH - BITS);

  wire        a_sign, a_nan, a_infinite;
  wire [13:0] a_exponent;
  wire [F:0]  a_digits;
  wk_float_unpack #(.E(E), .F(F)) a_parts (
    .a(a), .sign(a_sign), .exponent(a_exponent), .digits(a_digits), .nan(a_nan),
    .infinite(a_infinite));

  wire [13:0]      power = a_exponent - BIAS;
  wire [WIDTH-1:0] whole;
  wire [F-1:0]     unused_fraction;
  assign {whole, unused_fraction} = {{WIDTH-1{1'b0}}, a_digits} << power[5:0];

  reg             sign, zero, clamps;
  reg [WIDTH-1:0] magnitude;

  always @(posedge clk) if (enable) begin
    sign <= a_sign;
    zero <= a_nan || power[13] || (a_sign && SIGNED == 0);
    clamps <= a_infinite || power >= BITS[13:0];
    magnitude <= whole;

    if (zero) result <= 0;
    else if (clamps) result <= sign ? ~HIGHEST : HIGHEST;
    else result <= sign ? -magnitude : magnitude;
  end
endmodule
