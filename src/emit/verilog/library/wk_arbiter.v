// Lets up to 16 ports take turns on one channel. The owner keeps it until its payload is taken.
module wk_arbiter #(parameter PORTS = 1, parameter WIDTH = 1) (
  input  wire                   clk,
  input  wire                   reset,
  input  wire [PORTS-1:0]       requests,
  input  wire [PORTS*WIDTH-1:0] payloads,
  output reg  [PORTS-1:0]       taken,
  output reg                    valid,
  input  wire                   ready,
  output reg  [3:0]             owner,
  output reg  [WIDTH-1:0]       payload
);
  reg [3:0] successor;
  integer i, j;

  always @* begin
    valid = requests[0];
    payload = payloads[WIDTH-1:0];
    successor = owner;
    for (i = PORTS - 1; i >= 0; i = i - 1) if (requests[i]) successor = i[3:0];
    for (i = PORTS - 1; i > 0; i = i - 1) begin
      if (requests[i] && owner < i[3:0]) successor = i[3:0];
      if (owner == i[3:0]) begin
        valid = requests[i];
        payload = payloads[i*WIDTH +: WIDTH];
      end
    end
  end

  always @* for (j = 0; j < PORTS; j = j + 1) taken[j] = ready && owner == j[3:0];

  always @(posedge clk) begin
    if (reset) owner <= 4'd0;
    else if (ready || !valid) owner <= successor;
  end
endmodule
