// A queue of two entries whose outputs all come from registers. Never push while it is full.
module wk_queue #(parameter WIDTH = 1) (
  input  wire             clk,
  input  wire             reset,
  input  wire             push,
  input  wire [WIDTH-1:0] entry,
  output reg              full,
  output reg              valid,
  input  wire             ready,
  output reg  [WIDTH-1:0] head
);
  reg [WIDTH-1:0] spare;

  always @(posedge clk) begin
    if (!full) spare <= entry;
    if (ready || !valid) head <= full ? spare : entry;
    valid <= !reset && (push || full || (valid && !ready));
    full <= !reset && (push || full) && valid && !ready;
  end
endmodule
