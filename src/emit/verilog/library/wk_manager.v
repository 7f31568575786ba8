// The AXI4 manager. Each port's number is its ID, so answers find their way back in any order.
// A port asks only for what it has room for, and so answers are never held up.
module wk_manager #(
  parameter DATA_BITS = 128,
  parameter READS = 1,
  parameter WRITES = 1,
  parameter BEAT = 32 + DATA_BITS / 8 + DATA_BITS  // {address, strobes, data}
) (
  input  wire                   clk,
  input  wire                   reset,
  input  wire [READS-1:0]       read_valid,
  output wire [READS-1:0]       read_ready,
  input  wire [READS*32-1:0]    read_address,
  output wire [READS-1:0]       answered,
  input  wire [WRITES-1:0]      write_valid,
  output wire [WRITES-1:0]      write_ready,
  input  wire [WRITES*BEAT-1:0] write_beat,
  output wire                   writing,  // Some write is still unanswered.
  output wire                   fault,

  output wire                   arvalid,
  input  wire                   arready,
  output wire [3:0]             arid,
  output wire [31:0]            araddr,
  input  wire                   rvalid,
  input  wire [3:0]             rid,
  input  wire [1:0]             rresp,
  output wire                   awvalid,
  input  wire                   awready,
  output wire [3:0]             awid,
  output wire [31:0]            awaddr,
  output wire                   wvalid,
  input  wire                   wready,
  output wire [DATA_BITS-1:0]   wdata,
  output wire [DATA_BITS/8-1:0] wstrb,
  input  wire                   bvalid,
  input  wire [1:0]             bresp
);
  localparam [1:0] OKAY = 2'b00;
  localparam [READS-1:0] FIRST_READ = 1;

  wk_arbiter #(.PORTS(READS), .WIDTH(32)) reads (
    .clk(clk), .reset(reset), .requests(read_valid), .payloads(read_address), .taken(read_ready),
    .valid(arvalid), .ready(arready), .owner(arid), .payload(araddr));
  assign answered = rvalid ? FIRST_READ << rid : {READS{1'b0}};

  // The address and the data are offered together, and may be taken in either order.
  reg        address_sent, data_sent;
  reg  [7:0] unanswered;
  wire       beat_valid;
  wire       offered = beat_valid && !unanswered[7];
  wire       sent = offered && (address_sent || awready) && (data_sent || wready);
  wk_arbiter #(.PORTS(WRITES), .WIDTH(BEAT)) writes (
    .clk(clk), .reset(reset), .requests(write_valid), .payloads(write_beat), .taken(write_ready),
    .valid(beat_valid), .ready(sent), .owner(awid), .payload({awaddr, wstrb, wdata}));
  assign awvalid = offered && !address_sent;
  assign wvalid = offered && !data_sent;

  always @(posedge clk) begin
    address_sent <= !reset && offered && !sent && (address_sent || awready);
    data_sent <= !reset && offered && !sent && (data_sent || wready);
    unanswered <= reset ? 8'd0 : unanswered + {7'd0, sent} - {7'd0, bvalid};
  end

  assign writing = |write_valid || unanswered != 8'd0;
  assign fault = (rvalid && rresp != OKAY) || (bvalid && bresp != OKAY);
endmodule
