// Gathers stores to one line of memory, and sends it once a store goes elsewhere, or on `flush`.
module wk_write_port #(
  parameter WIDTH = 32,
  parameter DATA_BITS = 128,
  parameter BEAT = 32 + DATA_BITS / 8 + DATA_BITS
) (
  input  wire               clk,
  input  wire               reset,
  input  wire               flush,
  output reg                holding,
  output wire               stall,
  input  wire               store,  // Never during a stall.
  input  wire [31:0]        address,
  input  wire [WIDTH-1:0]   value,
  input  wire [WIDTH/8-1:0] bytes,

  output wire               write_valid,
  input  wire               write_ready,
  output wire [BEAT-1:0]    write_beat
);
  localparam BYTES = DATA_BITS / 8;
  localparam LOW = $clog2(BYTES);
  localparam [LOW-1:0] ALIGNED = {LOW{1'b1}} << $clog2(WIDTH / 8);
  localparam [BYTES-1:0] FIRST_WORD = {BYTES{1'b1}} >> (BYTES - WIDTH / 8);

  reg  [31:LOW]        line;
  reg  [BYTES-1:0]     strobes;
  reg  [DATA_BITS-1:0] data;
  wire [LOW-1:0]       offset = address[LOW-1:0] & ALIGNED;
  wire [BYTES-1:0]     written = {DATA_BITS/WIDTH{bytes}} & (FIRST_WORD << offset);
  wire                 stays = holding && line == address[31:LOW];
  wire                 leaves = holding && (store ? !stays : flush && !stall);
  wk_queue #(.WIDTH(BEAT)) beats (
    .clk(clk), .reset(reset), .push(leaves), .entry({line, {LOW{1'b0}}, strobes, data}),
    .full(stall), .valid(write_valid), .ready(write_ready), .head(write_beat));

  integer i;
  always @(posedge clk) begin
    holding <= !reset && (store || (holding && !leaves));
    if (store) begin
      line <= address[31:LOW];
      strobes <= stays ? strobes | written : written;
      for (i = 0; i < BYTES; i = i + 1) if (written[i]) data[8*i +: 8] <= value[8*i % WIDTH +: 8];
    end
  end
endmodule
