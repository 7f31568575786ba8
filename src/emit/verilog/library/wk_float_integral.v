// Rounds to a whole number. MODE: 0 down, 1 up, 2 towards zero, 3 to nearest even. 2 stages.
module wk_float_integral #(parameter E = 8, parameter F = 23, parameter MODE = 0) (
  input  wire         clk,
  input  wire         enable,
  input  wire [E+F:0] a,
  output reg  [E+F:0] result
);
  localparam [E-1:0] BIAS = (1 << (E - 1)) - 1;
  localparam [E+F-1:0] ONE = {BIAS, {F{1'b0}}};
  localparam [E+F-1:0] HALF = {BIAS - 1'b1, {F{1'b0}}};

  reg           sign, below_one;
  reg [E+F-1:0] magnitude;
  reg [E+F-1:0] fraction;  // A mask of the bits behind the point.

  wire [E+F-1:0] rest = magnitude & fraction;
  wire           odd = (magnitude & ~fraction & fraction << 1) != 0;
  wire           half = (rest & ~(fraction >> 1)) != 0;
  wire           nearer = below_one ? magnitude > HALF
                                    : half && (odd || (rest & fraction >> 1) != 0);
  wire           grows = MODE == 3 ? nearer : MODE != 2 && rest != 0 && sign == (MODE == 0);

  always @(posedge clk) if (enable) begin
    {sign, magnitude} <= a;
    below_one <= a[F +: E] < BIAS;
    fraction <= a[F +: E] < BIAS ? {E+F{1'b1}} : {{E{1'b0}}, {F{1'b1}} >> (a[F +: E] - BIAS)};

    result <= {sign,
               !grows ? magnitude & ~fraction : below_one ? ONE : (magnitude | fraction) + 1'b1};
  end
endmodule
