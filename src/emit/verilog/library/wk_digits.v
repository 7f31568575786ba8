// Long division, or with ROOT a square root, by a binary digit in each of WIDTH stages.
//
// Division takes the dividend {first_rest, first_digits} and the divisor `operand`. A root takes
// zeros there, and the radicand's upper half in `operand`.
//
// With SERIAL one stage does all the steps, in the same time but for one operation at once. It
// takes its inputs LEAD cycles after `enable` has risen.
module wk_digits #(
  parameter WIDTH = 32,
  parameter ROOT = 0,
  parameter SERIAL = 0,
  parameter [7:0] LEAD = 0
) (
  input  wire             clk,
  input  wire             enable,
  input  wire [WIDTH-1:0] first_rest, first_digits, operand,
  output wire [WIDTH-1:0] rest, digits
);
  function [3*WIDTH-1:0] step(input [3*WIDTH-1:0] state);
    reg [WIDTH-1:0] r, d, o;
    reg [WIDTH+1:0] widened;
    reg [WIDTH+2:0] reduced;
    begin
      {r, d, o} = state;
      widened = ROOT != 0 ? {r, o[WIDTH-1 -: 2]} : {1'b0, r, d[WIDTH-1]};
      reduced = {1'b0, widened} - (ROOT != 0 ? {1'b0, d, 2'b01} : {3'b000, o});
      if (!reduced[WIDTH+2]) widened = reduced[WIDTH+1:0];
      step = {widened[WIDTH-1:0], d[WIDTH-2:0], !reduced[WIDTH+2], ROOT != 0 ? o << 2 : o};
    end
  endfunction

  wire [3*WIDTH-1:0] first = {first_rest, first_digits, operand};
  wire [WIDTH-1:0]   unused_operand;

  genvar i;
  generate
    if (SERIAL != 0) begin : serial
      reg [7:0]         age;
      reg [3*WIDTH-1:0] state;
      always @(posedge clk) begin
        age <= enable ? age + 8'd1 : 8'd0;
        if (enable) state <= step(age == LEAD ? first : state);
      end
      assign {rest, digits, unused_operand} = state;
    end else begin : pipelined
      for (i = 0; i < WIDTH; i = i + 1) begin : stage
        reg [3*WIDTH-1:0] state;
        if (i == 0) begin : head
          always @(posedge clk) if (enable) state <= step(first);
        end else begin : tail
          always @(posedge clk) if (enable) state <= step(stage[i-1].state);
        end
      end
      assign {rest, digits, unused_operand} = stage[WIDTH-1].state;
    end
  endgenerate
endmodule
