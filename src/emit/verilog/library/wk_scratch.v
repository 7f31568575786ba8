// The arrays of the running thread: 2^BITS bytes of block RAM. 1 stage.
module wk_scratch #(parameter WIDTH = 32, parameter BITS = 8) (
  input  wire               clk,
  input  wire               request,
  input  wire [31:0]        address,
  input  wire [WIDTH-1:0]   value,
  input  wire [WIDTH/8-1:0] bytes,  // Those of `value` to write; none for a load.
  output reg                done,
  output wire [WIDTH-1:0]   result
);
  localparam LOW = $clog2(WIDTH / 8);

  (* no_rw_check *) reg [WIDTH-1:0] words [0:(1 << (BITS - LOW))-1];
  reg  [WIDTH-1:0]   word;
  wire [WIDTH-1:0]   data = value << {address[LOW-1:0], 3'd0};
  wire [WIDTH/8-1:0] strobes = bytes << address[LOW-1:0];
  wire unused = &{1'b0, address[31:BITS]};
  assign result = word >> {address[LOW-1:0], 3'd0};

  integer i;
  always @(posedge clk) begin
    done <= request;
    if (request) begin
      word <= words[address[BITS-1:LOW]];
      for (i = 0; i < WIDTH / 8; i = i + 1) begin
        if (strobes[i]) words[address[BITS-1:LOW]][8*i +: 8] <= data[8*i +: 8];
      end
    end
  end
endmodule
