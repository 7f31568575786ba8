// Gives {remainder, quotient}, truncating; x / 0 is 0 and x % 0 is x. WIDTH + 2 stages.
module wk_divide #(parameter WIDTH = 32, parameter SIGNED = 0, parameter SERIAL = 0) (
  input  wire               clk,
  input  wire               enable,
  input  wire [WIDTH-1:0]   a, b,
  output reg  [2*WIDTH-1:0] result
);
  wire a_negative = SIGNED != 0 && a[WIDTH-1];
  wire b_negative = SIGNED != 0 && b[WIDTH-1];
  reg  [WIDTH-1:0] dividend, divisor;
  wire [WIDTH-1:0] rest, quotient;
  wire             by_zero, rest_negative, quotient_negative;

  wk_digits #(.WIDTH(WIDTH), .SERIAL(SERIAL), .LEAD(1)) steps (
    .clk(clk), .enable(enable), .first_rest({WIDTH{1'b0}}), .first_digits(dividend),
    .operand(divisor), .rest(rest), .digits(quotient));
  wk_delay #(.WIDTH(3), .DEPTH(SERIAL != 0 ? 1 : WIDTH + 1)) beside (
    .clk(clk), .enable(enable), .a({b == 0, a_negative, a_negative != b_negative}),
    .result({by_zero, rest_negative, quotient_negative}));

  always @(posedge clk) if (enable) begin
    dividend <= a_negative ? -a : a;
    divisor <= b_negative ? -b : b;
    result <= {rest_negative ? -rest : rest,
               by_zero ? {WIDTH{1'b0}} : quotient_negative ? -quotient : quotient};
  end
endmodule
