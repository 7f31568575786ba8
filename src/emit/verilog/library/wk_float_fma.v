// a * b + c, rounded once. 9 stages.
//
// The sum is made in a window of {carry, c, 2 digits, product, 3 digits}, in which c moves right.
// If c belongs further left, the product is below a quarter of its last digit wherever it stands.
module wk_float_fma #(parameter E = 8, parameter F = 23) (
  input  wire         clk,
  input  wire         enable,
  input  wire [E+F:0] a, b, c,
  output wire [E+F:0] result
);
  localparam WIDTH = 3 * F + 9;
  localparam LEAD = F + 3;  // From the product's highest digit to that of c.

  // Stages 1 and 2: the product.
  wire           p_sign, c_sign, p_nan, c_nan, p_infinite, c_infinite;
  wire [13:0]    p_exponent, c_exponent;
  wire [2*F+1:0] p_digits;
  wire [F:0]     c_digits;
  wire [E+F:0]   c_2;
  wk_float_product #(.E(E), .F(F)) product (
    .clk(clk), .enable(enable), .a(a), .b(b), .sign(p_sign), .exponent(p_exponent),
    .digits(p_digits), .nan(p_nan), .infinite(p_infinite));
  wk_delay #(.WIDTH(E + F + 1), .DEPTH(2)) c_waits (
    .clk(clk), .enable(enable), .a(c), .result(c_2));
  wk_float_unpack #(.E(E), .F(F)) c_parts (
    .a(c_2), .sign(c_sign), .exponent(c_exponent), .digits(c_digits), .nan(c_nan),
    .infinite(c_infinite));

  // Stage 3: how far c moves.
  wire [13:0]    gap = p_exponent + LEAD[13:0] - c_exponent;
  wire           c_stays = gap[13] || p_digits == 0;
  reg  [7:0]     shift;
  reg  [2*F+1:0] p_digits_3;
  reg  [F:0]     c_digits_3;
  reg            p_sign_3, c_sign_3, nan_3, infinite_3;
  reg  [13:0]    exponent_3;

  // Stage 4: both in the window.
  wire [WIDTH-1:0] c_wide = {1'b0, c_digits_3, {2*F+7{1'b0}}};
  wire             lost = (c_wide & ~({WIDTH{1'b1}} << shift)) != 0;
  reg  [WIDTH-1:0] p_4, c_4;
  reg              p_sign_4, c_sign_4, nan_4, infinite_4;
  reg  [13:0]      exponent_4;

  // Stage 5: the magnitude of the sum.
  wire [WIDTH-1:0] excess = p_4 - c_4;
  wire             c_larger = excess[WIDTH-1];
  reg  [WIDTH-1:0] sum;
  reg              sign_5, nan_5, infinite_5;
  reg  [13:0]      exponent_5;

  always @(posedge clk) if (enable) begin
    shift <= c_stays ? 8'd0 : gap[12:8] != 0 ? 8'd255 : gap[7:0];
    exponent_3 <= (c_stays ? c_exponent : p_exponent + LEAD[13:0]) + 14'd1;
    p_digits_3 <= p_digits;
    c_digits_3 <= c_digits;
    p_sign_3 <= c_infinite ? c_sign : p_sign;  // An infinity gives both its sign.
    c_sign_3 <= p_infinite ? p_sign : c_sign;
    nan_3 <= p_nan || c_nan || (p_infinite && c_infinite && p_sign != c_sign);
    infinite_3 <= p_infinite || c_infinite;

    p_4 <= {{F+4{1'b0}}, p_digits_3, 3'd0};
    c_4 <= c_wide >> shift | {{WIDTH-1{1'b0}}, lost};
    {p_sign_4, c_sign_4, nan_4, infinite_4} <= {p_sign_3, c_sign_3, nan_3, infinite_3};
    exponent_4 <= exponent_3;

    sum <= p_sign_4 == c_sign_4 ? p_4 + c_4 : c_larger ? c_4 - p_4 : excess;
    sign_5 <= p_4 == c_4 ? p_sign_4 && c_sign_4 : c_larger ? c_sign_4 : p_sign_4;
    {nan_5, infinite_5, exponent_5} <= {nan_4, infinite_4, exponent_4};
  end

  wk_float_round #(.E(E), .F(F), .WIDTH(WIDTH), .TINY(0)) round (
    .clk(clk), .enable(enable), .sign(sign_5), .exponent(exponent_5), .digits(sum), .nan(nan_5),
    .infinite(infinite_5), .result(result));
endmodule
