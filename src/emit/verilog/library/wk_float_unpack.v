// Takes apart an IEEE 754 number with E bits of exponent and F of fraction. No stage.
//
// In all float units an exponent has 14 bits and a sign, keeps its bias, and belongs to the highest
// of the digits. That digit need not be 1.
module wk_float_unpack #(parameter E = 8, parameter F = 23) (
  input  wire [E+F:0] a,
  output wire         sign,
  output wire [13:0]  exponent,
  output wire [F:0]   digits,
  output wire         nan,
  output wire         infinite
);
  wire [E-1:0] field = a[F +: E];

  assign sign = a[E+F];
  assign exponent = {{14-E{1'b0}}, field[E-1:1], field[0] || field == 0};
  assign digits = {field != 0, a[F-1:0]};
  assign nan = &field && a[F-1:0] != 0;
  assign infinite = &field && a[F-1:0] == 0;
endmodule
