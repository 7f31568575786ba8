// The AXI4-Lite subordinate: it starts a launch, tells how that went, and passes writes on.
module wk_control (
  input  wire        clk,
  input  wire        reset,
  input  wire        awvalid,
  input  wire [11:0] awaddr,
  input  wire        wvalid,
  input  wire [31:0] wdata,
  input  wire [3:0]  wstrb,
  output reg         accept,  // Both awready and wready.
  output reg         bvalid,
  input  wire        bready,
  input  wire        arvalid,
  output wire        arready,
  input  wire [11:0] araddr,
  output reg         rvalid,
  input  wire        rready,
  output reg  [31:0] rdata,

  output wire [45:0] setting,  // {word address, strobes, data}, for each wk_register.
  output reg         start,
  input  wire        working,
  input  wire        fault,
  output reg         done,
  output reg         bus_error
);
  reg        busy;
  reg [63:0] cycles;
  wire launch = accept && awaddr[11:2] == 10'd0 && wstrb[0] && wdata[0] && !busy;
  wire unused = &{1'b0, awaddr[1:0], araddr[1:0]};

  assign setting = {awaddr[11:2], accept ? wstrb : 4'd0, wdata};
  assign arready = !rvalid;

  always @(posedge clk) begin
    accept <= !reset && awvalid && wvalid && !accept && !bvalid;
    bvalid <= !reset && (accept || (bvalid && !bready));
    rvalid <= !reset && (rvalid ? !rready : arvalid);
    if (!rvalid) begin
      case (araddr[11:2])
        10'd1: rdata <= {29'd0, bus_error, done, busy};
        10'd2: rdata <= cycles[31:0];
        10'd3: rdata <= cycles[63:32];
        default: rdata <= 32'd0;
      endcase
    end

    start <= !reset && launch;
    if (reset || launch) begin
      busy <= !reset;
      done <= 1'b0;
      bus_error <= 1'b0;
      cycles <= 64'd0;
    end else if (busy) begin
      busy <= start || working;
      done <= !start && !working;
      bus_error <= bus_error || fault;
      cycles <= cycles + 64'd1;
    end
  end
endmodule
