// One load of a pipeline, which takes STAGES stages. A thread asks for a line of memory unless the
// thread before it wanted the same one, and travels on while the answer is on its way. The pipeline
// stalls only if the answer is still missing at the far end.
module wk_read_port #(parameter WIDTH = 32, parameter DATA_BITS = 128, parameter STAGES = 64) (
  input  wire                 clk,
  input  wire                 reset,
  input  wire                 start,
  input  wire                 advance,
  output wire                 stall,
  input  wire                 wanted,
  input  wire [31:0]          address,
  output reg  [WIDTH-1:0]     value,

  output wire                 read_valid,
  input  wire                 read_ready,
  output wire [31:0]          read_address,
  input  wire                 answered,
  input  wire [DATA_BITS-1:0] answer
);
  localparam LOW = $clog2(DATA_BITS / 8);
  localparam [LOW-1:0] ALIGNED = {LOW{1'b1}} << $clog2(WIDTH / 8);
  localparam SLOT = $clog2(STAGES);

  reg           has_asked;
  reg  [31:LOW] last_asked;
  wire          asks = wanted && !(has_asked && last_asked == address[31:LOW]);
  wire          full;
  wk_queue #(.WIDTH(32 - LOW)) requests (
    .clk(clk), .reset(reset), .push(advance && asks), .entry(address[31:LOW]), .full(full),
    .valid(read_valid), .ready(read_ready), .head(read_address[31:LOW]));
  assign read_address[LOW-1:0] = 0;

  // There are more slots than threads that have asked and not yet taken their line.
  (* no_rw_check *) reg [DATA_BITS-1:0] lines [0:(1 << SLOT)-1];
  reg  [SLOT-1:0]      put, get;
  reg  [DATA_BITS-1:0] line;
  reg  [STAGES-2:1]    asked;  // By the thread in each stage.
  wire                 takes = asked[STAGES-2];
  wire [LOW-1:0]       offset;
  wk_delay #(.WIDTH(LOW), .DEPTH(STAGES - 1)) offsets (
    .clk(clk), .enable(advance), .a(address[LOW-1:0] & ALIGNED), .result(offset));
  assign stall = full || (takes && put == get);
  wire unused = &{1'b0, offset};  // If a value is a whole line.

  always @(posedge clk) begin
    if (answered) begin
      lines[put] <= answer;
      put <= put + 1'b1;
    end
    if (advance) begin
      if (wanted) {has_asked, last_asked} <= {1'b1, address[31:LOW]};
      asked <= {asked[STAGES-3:1], asks};
      if (takes) begin
        line <= lines[get];
        get <= get + 1'b1;
      end
      value <= line[{offset & ALIGNED, 3'd0} +: WIDTH];
    end
    if (reset || start) has_asked <= 1'b0;
    if (reset) {asked, put, get} <= 0;
  end
endmodule
