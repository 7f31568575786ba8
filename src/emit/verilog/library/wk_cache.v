// A state machine's way to memory: a direct-mapped cache of 64 lines that writes through. AXI does
// not order reads after writes, so a miss first waits until every write has been answered.
module wk_cache #(
  parameter WIDTH = 32,
  parameter DATA_BITS = 128,
  parameter BEAT = 32 + DATA_BITS / 8 + DATA_BITS
) (
  input  wire                 clk,
  input  wire                 reset,
  input  wire                 start,
  input  wire                 flush,
  output wire                 holding,
  input  wire                 request,  // For one cycle; the next three stay until `done`.
  input  wire [31:0]          address,
  input  wire [WIDTH-1:0]     value,
  input  wire [WIDTH/8-1:0]   bytes,    // Those of `value` to write; none for a load.
  output wire                 done,
  output wire [WIDTH-1:0]     result,

  output wire                 read_valid,
  input  wire                 read_ready,
  output wire [31:0]          read_address,
  input  wire                 answered,
  input  wire [DATA_BITS-1:0] answer,
  output wire                 write_valid,
  input  wire                 write_ready,
  output wire [BEAT-1:0]      write_beat,
  input  wire                 writing
);
  localparam BYTES = DATA_BITS / 8;
  localparam LOW = $clog2(BYTES);
  localparam [LOW-1:0] ALIGNED = {LOW{1'b1}} << $clog2(WIDTH / 8);
  localparam [BYTES-1:0] FIRST_WORD = {BYTES{1'b1}} >> (BYTES - WIDTH / 8);
  localparam [2:0] IDLE = 0, COMPARE = 1, DRAIN = 2, ASK = 3, WAIT = 4, LOOK_AGAIN = 5;

  (* no_rw_check *) reg [DATA_BITS-1:0] lines [0:63];
  (* no_rw_check *) reg [31:LOW+6]      tags [0:63];
  reg [63:0]          present;
  reg [2:0]           state;
  reg [DATA_BITS-1:0] line;
  reg [31:LOW+6]      tag;
  reg                 is_present;

  // Upper bits take part, or a column of a matrix would keep to one slot.
  wire [5:0]     slot = address[LOW +: 6] ^ address[LOW+6 +: 6] ^ address[LOW+12 +: 6];
  wire [LOW-1:0] offset = address[LOW-1:0];
  wire           hit = is_present && tag == address[31:LOW+6];
  wire           is_store = bytes != 0;
  wire           stall;
  assign done = state == COMPARE && (is_store ? !stall : hit);
  assign result = line[{offset & ALIGNED, 3'd0} +: WIDTH] >> {offset & ~ALIGNED, 3'd0};
  assign read_valid = state == ASK;
  assign read_address = {address[31:LOW], {LOW{1'b0}}};

  wire [DATA_BITS-1:0] data = {DATA_BITS/WIDTH{value << {offset & ~ALIGNED, 3'd0}}};
  wire [BYTES-1:0]     strobes = ({DATA_BITS/WIDTH{bytes}} & FIRST_WORD) << offset;
  wk_write_port #(.WIDTH(DATA_BITS), .DATA_BITS(DATA_BITS)) stores (
    .clk(clk), .reset(reset), .flush(flush || state == DRAIN), .holding(holding), .stall(stall),
    .store(done && is_store), .address(address), .value(data), .bytes(strobes),
    .write_valid(write_valid), .write_ready(write_ready), .write_beat(write_beat));

  integer i;
  always @(posedge clk) begin
    if (request || state == LOOK_AGAIN) begin
      line <= lines[slot];
      tag <= tags[slot];
      is_present <= present[slot];
    end
    if (answered || (done && is_store && hit)) begin
      for (i = 0; i < BYTES; i = i + 1) begin
        if (answered || strobes[i])
          lines[slot][8*i +: 8] <= answered ? answer[8*i +: 8] : data[8*i +: 8];
      end
    end
    if (answered) tags[slot] <= address[31:LOW+6];
    if (start) present <= 64'd0;
    else if (answered) present <= present | 64'd1 << slot;

    case (state)
      IDLE: if (request) state <= COMPARE;
      COMPARE: if (done) state <= IDLE; else if (!is_store) state <= DRAIN;
      DRAIN: if (!holding && !writing) state <= ASK;
      ASK: if (read_ready) state <= WAIT;
      WAIT: if (answered) state <= LOOK_AGAIN;
      default: state <= COMPARE;
    endcase
    if (reset) state <= IDLE;
  end
endmodule
